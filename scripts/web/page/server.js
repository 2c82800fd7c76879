// Talking to the server, which holds every game and applies every rule.

import { el } from "./dom.js";

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof File);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const reply = await fetch(`api/${path}`, { method, ...options }).catch(() => {
    throw new Error("the server does not answer. Is jaxgames play still running?");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? "the server failed; its terminal says why"), { status: reply.status });
}

export const request = async (method, path, body) => (await send(method, path, body)).json();

// It asks first, because a link would fail without a word.
export async function download(path) {
  await send("GET", path);
  el("a", { href: `api/${path}`, download: true }).click();
}
