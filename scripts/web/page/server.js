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

// Unlike a link, it can tell that the download failed.
export async function download(path) {
  const reply = await send("GET", path);
  const [, name] = reply.headers.get("Content-Disposition").match(/"(.*)"/);
  el("a", { href: URL.createObjectURL(await reply.blob()), download: name }).click();
}
