// The messages at the foot of the window: an error, what the page waits for, and why a control is disabled.

const [error, retry, busy, why] = ["error", "retry", "busy", "why"].map((id) => document.getElementById(id));
const WHY_MS = 5000;
let whyTimer;

// With `again`, a button offers to call it.
export function complain(text, again) {
  error.textContent = text;
  retry.hidden = !again;
  retry.onclick = again;
}

export function announce(text) {
  busy.textContent = text;
  explain("");
}

export function explain(text) {
  why.textContent = text;
  clearTimeout(whyTimer);
  whyTimer = setTimeout(() => (why.textContent = ""), WHY_MS);
}

error.addEventListener("click", () => complain(""));
