// Which game of each kind this tab plays. A lock on a game's name keeps other tabs from taking it over.

const LOCK_WAIT_MS = 700; // After a reload, the old page takes a moment to let go.
const locks = new Map();

function claim(game, id) {
  if (locks.get(game)?.id === id) return true;
  return new Promise((done) => {
    const hold = () => new Promise((release) => {
      locks.get(game)?.release();
      locks.set(game, { id, release });
      done(true);
    });
    navigator.locks.request(id, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, hold).catch(() => done(false));
  });
}

const read = (storage, game) => JSON.parse(storage.getItem(game));

// The tab's own game or else, if it `suits`, an unfinished one that a closed tab left.
export async function recall(game, suits) {
  const own = read(sessionStorage, game), left = read(localStorage, game);
  const kept = own ?? (left && suits(left) ? left : null);
  if (kept && (await claim(game, kept.id))) return kept;
  if (own?.in_progress) throw new Error("it is open in another tab. Go on there, or close that tab and try again");
  return null;
}

export function remember(game, { id, opponent, seat, rules, variant, in_progress }) {
  const kept = { id, opponent, seat, rules, variant, in_progress };
  claim(game, id);
  sessionStorage.setItem(game, JSON.stringify(kept));
  if (in_progress) localStorage.setItem(game, JSON.stringify(kept));
  else forget(game, id);
  return kept;
}

// No later tab is offered this game.
export function forget(game, id) {
  if (read(localStorage, game)?.id === id) localStorage.removeItem(game);
}
