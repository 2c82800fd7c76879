// Which game of each kind this tab plays. A lock on a game's name keeps other tabs from taking it over.

const LOCK_WAIT_MS = 700; // After a reload, the old page takes a moment to let go.
const locks = new Map();

export function claim(game, id) {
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

const isFree = async (id) => !(await navigator.locks.query()).held.some(({ name }) => name === id);

// Each unfinished game has its own entry, so that no tab overwrites another's.
function entries(game) {
  const keys = Object.keys(localStorage).filter((key) => key.split(" ")[0] === game);
  return keys.map((key) => ({ key, time: 0, ...JSON.parse(localStorage.getItem(key)) }));
}

// From the one that was played last.
export const unfinished = (game) => entries(game).sort((a, b) => b.time - a.time);

// The tab's own game or else the last unfinished one that `suits`, and that a closed tab left.
export async function recall(game, suits) {
  const own = JSON.parse(sessionStorage.getItem(game));
  if (own && (await claim(game, own.id))) return own;
  if (own?.in_progress) throw new Error("it is open in another tab. Go on there, or close that tab and try again");
  for (const [place, left] of (own ? [] : unfinished(game).filter(suits)).entries()) {
    if ((!place || (await isFree(left.id))) && (await claim(game, left.id))) return left;
  }
  return null;
}

export function remember(game, { id, opponent, partner, seat, rules, variant, in_progress, plies }) {
  const kept = { id, opponent, partner, seat, rules, variant, in_progress };
  claim(game, id);
  sessionStorage.setItem(game, JSON.stringify(kept));
  forget(game, id);
  if (in_progress) localStorage.setItem(`${game} ${id}`, JSON.stringify({ ...kept, plies, time: Date.now() }));
  return kept;
}

// No later tab is offered this game.
export function forget(game, id) {
  for (const entry of entries(game)) if (entry.id === id) localStorage.removeItem(entry.key);
}
