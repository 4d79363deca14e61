// One stream for all tabs, since a browser opens only six connections to a server.
//
// The tab that was opened or looked at last leads: it watches, and relays what it hears. The
// highest claim wins. A new leader's stream starts with a snapshot, so nothing is handed over.

import { causeOf, Refusal } from "./api.js";
import { Overview } from "./model.js";
import { renew } from "./oidc.js";
import { follow } from "./stream.js";
import { hear, tell } from "./tabs.js";

/**
 * @typedef {{cause: string, needsToken: boolean}} Loss
 * @typedef {{message?: import("./model.js").WatchResponse, loss?: Loss}} News
 * @typedef {News & {token: string, rank: number, kind: "claim" | "news" | "ping" | "leave"}} Word
 *
 * @typedef {object} Listener
 * @property {(overview: Overview, skewMs: number, leading: boolean) => void} onOverview Gets each
 *   whole overview, and how far the server's clock is ahead of the browser's.
 * @property {(loss: Loss) => void} onLost Told each time that a connection ends or fails.
 */

// A leader that is frozen or has crashed says no goodbye, so it is asked this often.
const PING_MS = 2_000;
// A token that is refused while newer than this is not renewed, or that might never end.
const NEW_TOKEN_MS = 30_000;

/**
 * Returns a function that puts a stream's news together for `listener`.
 * @param {Listener} listener
 */
function assembler({ onOverview, onLost }) {
  let overview = new Overview();
  let skewMs = 0;
  return (/** @type {News} */ { message, loss }, /** @type {boolean} */ leading) => {
    if (loss) onLost(loss);
    if (!message) return;
    // A message only ever arrives late, so the largest reading is the best.
    const reading = Date.parse(message.time) - Date.now();
    skewMs = message.reset ? reading : Math.max(skewMs, reading);
    overview.apply(message);
    if (message.more) return;
    onOverview(overview, skewMs, leading);
    overview = new Overview(overview);
  };
}

/**
 * Follows the overview with the other tabs that have this token, until `stop`.
 * @param {import("./credential.js").Credential} credential
 * @param {AbortSignal} stop
 * @param {Listener} listener
 */
export function joinFeed({ token, at }, stop, listener) {
  const take = assembler(listener);
  let rank = 0; // The leader's.
  let unanswered = 0;
  /** @type {AbortController | undefined} */
  let lead;

  /** @type {(kind: Word["kind"], news?: News) => void} */
  const say = (kind, news) => tell("feed", { token, rank, kind, ...news });

  function claim() {
    lead?.abort();
    lead = new AbortController();
    const signal = AbortSignal.any([stop, lead.signal]);
    rank = Math.max(Date.now(), rank + 1) + Math.random();
    say("claim");
    const relay = (/** @type {News} */ news) => {
      say("news", news);
      take(news, true);
    };
    let worked = false;
    follow(token, signal, {
      onMessage(message) {
        worked = true;
        relay({ message });
      },
      async onLost(error) {
        const needsToken = error instanceof Refusal && error.needsToken;
        // Only the leader renews, since a refresh token may be good for one use.
        if (needsToken && (worked || Date.now() - at > NEW_TOKEN_MS)) await renew();
        if (!signal.aborted) relay({ loss: { cause: causeOf(error), needsToken } });
      },
    });
  }

  /** @param {Word} word */
  function attend(word) {
    if (word.token !== token || word.rank < rank) return;
    if (word.kind === "ping") return lead && word.rank === rank ? say("news") : undefined;
    const missedSnapshot = word.rank > rank && word.kind !== "claim";
    rank = word.rank;
    unanswered = 0;
    lead?.abort();
    lead = undefined;
    if (missedSnapshot || word.kind === "leave") claim();
    else take(word, false);
  }

  const pings = setInterval(() => {
    if (lead) return;
    if (++unanswered > 2) claim();
    else say("ping");
  }, PING_MS);
  const options = { signal: stop };
  stop.addEventListener("abort", () => clearInterval(pings));
  hear("feed", attend, stop);
  addEventListener("pagehide", () => lead && say("leave"), options);
  addEventListener("pageshow", ({ persisted }) => persisted && claim(), options);
  // A browser slows or freezes the tabs that are out of sight.
  addEventListener("visibilitychange", () => !document.hidden && !lead && claim(), options);
  claim();
}
