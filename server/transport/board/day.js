// The last day's events, and what they say of each session's time.

import { causeOf, get } from "./api.js";
import { credential } from "./credential.js";
import { groupOf, keyOfSession, sinceOf } from "./model.js";
import { DAY_MS, now, pause } from "./time.js";

/**
 * @typedef {import("./model.js").Session} Session
 * @typedef {{time: number, session: Session}} Change
 * @typedef {object} Span
 * @property {Session} session As it was meanwhile.
 * @property {"working" | "waiting" | "ended" | "other"} kind
 * @property {number} start
 * @property {number} [end] Unset if it lasts still, or if nobody saw it end.
 * @property {boolean} [lasts]
 */

const SYNC_MS = 1_000;

/**
 * @param {Session} session
 * @returns {Span["kind"]}
 */
function kindOf(session) {
  const group = groupOf(session);
  if (group === "background") return "waiting";
  return group === "ready" || group === "stale" ? "other" : group;
}

/**
 * Turns a session's changes into spans, by the rules of `erun-status history --summary`: a state
 * counts until the next change, and the last one only if the overview confirms it.
 * @param {Change[]} changes
 * @param {Session | undefined} current
 * @returns {Span[]}
 */
export function spansOf(changes, current) {
  const last = changes.at(-1);
  const since = current && Date.parse(sinceOf(current));
  // The present state may have begun before the day did.
  const unlogged = since && (!last || (kindOf(last.session) !== kindOf(current) && !current.stale));
  const all = unlogged ? [...changes, { time: since, session: current }] : changes;
  return all
    .map(({ time: start, session }, index) => {
      const kind = kindOf(session);
      const next = all[index + 1];
      if (kind === "ended") return { session, kind, start };
      if (!next) return { session, kind, start, lasts: current && kindOf(current) === kind };
      // Nobody saw when a lost session stopped, only that it had.
      const end = next.session.endReason === "lost" ? undefined : Math.max(start, next.time);
      return { session, kind, start, end };
    })
    .filter(
      ({ kind, start, end, lasts }) =>
        (lasts && kind !== "other") || (end ?? start) > now() - DAY_MS,
    );
}

/** A copy of the sessions' events, which grows by a cursor. */
export class Day {
  /** Each session's, oldest first. @type {Map<string, Change[]>} */
  changes = new Map();
  loaded = false;
  problem = "";
  #scope;
  #onChange;
  #cursor = "";
  #syncsDue = 0;
  #syncing = false;

  /**
   * @param {Record<string, string>} scope Filters of /v1/events.
   * @param {() => void} onChange
   */
  constructor(scope, onChange) {
    this.#scope = scope;
    this.#onChange = onChange;
  }

  /** Catches up, and once more a little later: an event is written after its session is. */
  async sync() {
    this.#syncsDue = 2;
    if (this.#syncing) return;
    this.#syncing = true;
    while (this.#syncsDue-- > 0) {
      this.problem = await this.#read().then(() => "", causeOf);
      this.loaded = true;
      this.#onChange();
      await pause(SYNC_MS);
    }
    this.#syncing = false;
  }

  async #read() {
    for (let more = true; more; ) {
      const query = new URLSearchParams({ ...this.#scope, since: "24h", after: this.#cursor });
      const page = await get(`events?${query}`, credential().token);
      for (const { time, session } of page.events) {
        if (!session) continue;
        const key = keyOfSession(session);
        const changes = this.changes.get(key) ?? [];
        this.changes.set(key, changes);
        changes.push({ time: Date.parse(time), session });
        while (changes[1]?.time < now() - DAY_MS) changes.shift();
      }
      ({ cursor: this.#cursor, more } = page);
    }
  }
}
