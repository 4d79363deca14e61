// Follows /v1/watch. It uses fetch, since an EventSource cannot send a token.

import { Refusal, request } from "./api.js";
import { pause } from "./time.js";

/** @typedef {import("./model.js").WatchResponse} WatchResponse */

// The server sends a heartbeat every 15 s.
const SILENCE_MS = 35_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8_000;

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
 * @property {(message: WatchResponse) => void} onMessage
 * @property {(error: unknown) => Promise<void>} onLost Told each time that a connection ends or
 *   fails.
 */

/**
 * Reads one connection until it ends.
 * @param {string} token
 * @param {AbortSignal} stop
 * @param {Listener["onMessage"]} onMessage
 */
async function read(token, stop, onMessage) {
  // A connection that a sleep or a lost network cut does not end by itself.
  const connection = new AbortController();
  let watchdog = 0;
  const heard = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
  };
  try {
    heard();
    const { body } = await request("watch", token, AbortSignal.any([stop, connection.signal]));
    if (!body) return;
    for await (const line of linesOf(body)) {
      stop.throwIfAborted();
      heard();
      /** @type {{result: WatchResponse, error?: {code: string, message: string}}} */
      const { result, error } = JSON.parse(line);
      if (error) throw new Refusal(error);
      onMessage(result);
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
export async function follow(token, stop, { onMessage, onLost }) {
  let retryMs = FIRST_RETRY_MS;
  while (!stop.aborted) {
    const error = await read(token, stop, (message) => {
      retryMs = FIRST_RETRY_MS;
      onMessage(message);
    }).catch((failure) => failure);
    if (stop.aborted) return;
    await onLost(error);
    // Spread out, so that a server's boards do not all come back at once.
    await pause(retryMs * (0.5 + Math.random() / 2));
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
}
