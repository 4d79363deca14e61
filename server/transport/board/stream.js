// Follows /v1/watch for as long as the page is open. It uses fetch, since an
// EventSource cannot send a token.

import { Overview } from "./model.js";

/** @typedef {import("./model.js").WatchResponse} WatchResponse */

// The server sends a heartbeat every 15 s.
const SILENCE_MS = 35_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8_000;

/** An error that the server sent. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} body */
  constructor({ code, message }) {
    super(message);
    this.needsToken = code === "UNAUTHENTICATED" || code === "FORBIDDEN";
  }
}

/** @param {ReadableStream<BufferSource>} body */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.filter(Boolean);
  }
}

/**
 * @typedef {object} Listener
 * @property {(overview: Overview, skewMs: number) => void} onOverview Gets each whole overview,
 *   and how far the server's clock is ahead of the browser's.
 * @property {(error: unknown) => void} onLost Told each time that a connection ends or fails.
 */

/**
 * Reads one connection until it ends.
 * @param {string} token
 * @param {AbortSignal} stop
 * @param {Listener["onOverview"]} onOverview
 */
async function read(token, stop, onOverview) {
  // A connection that a sleep or a lost network cut does not end by itself.
  const connection = new AbortController();
  let watchdog = 0;
  const heard = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
  };
  try {
    heard();
    const response = await fetch("v1/watch", {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      cache: "no-store",
      signal: AbortSignal.any([stop, connection.signal]),
    });
    if (!response.ok || !response.body) {
      const body = await response.json();
      throw new Refusal(body.error ?? body);
    }
    let overview = new Overview();
    let skewMs = Number.NEGATIVE_INFINITY;
    for await (const line of linesOf(response.body)) {
      stop.throwIfAborted();
      heard();
      /** @type {{result: WatchResponse, error?: {code: string, message: string}}} */
      const { result, error } = JSON.parse(line);
      if (error) throw new Refusal(error);
      // A message only ever arrives late, so the largest reading is the best.
      skewMs = Math.max(skewMs, Date.parse(result.time) - Date.now());
      overview.apply(result);
      if (result.more) continue;
      onOverview(overview, skewMs);
      overview = new Overview(overview);
    }
  } finally {
    clearTimeout(watchdog);
    connection.abort();
  }
}

/**
 * Watches, and connects again whenever that ends, until `stop`.
 * @param {string} token
 * @param {AbortSignal} stop
 * @param {Listener} listener
 */
export async function follow(token, stop, { onOverview, onLost }) {
  let retryMs = FIRST_RETRY_MS;
  while (!stop.aborted) {
    const error = await read(token, stop, (overview, skewMs) => {
      retryMs = FIRST_RETRY_MS;
      onOverview(overview, skewMs);
    }).catch((failure) => failure);
    if (stop.aborted) return;
    onLost(error);
    // Spread out, so that a server's boards do not all come back at once.
    await new Promise((resolve) => setTimeout(resolve, retryMs * (0.5 + Math.random() / 2)));
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
}
