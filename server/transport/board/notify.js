// Desktop notifications, which are off until the person asks for them.

import { find, put } from "./dom.js";
import { groupOf, sinceOf } from "./model.js";
import { recall, store } from "./storage.js";
import { hear, tell } from "./tabs.js";
import { hasJustCrashed } from "./trouble.js";
import { namer, situationOf } from "./words.js";

/**
 * @typedef {import("./model.js").Overview} Overview
 * @typedef {import("./model.js").Session} Session
 */

// More than this at once, as after a long sleep, become one summary.
const MOST_AT_ONCE = 3;
// Sessions that are gone are remembered up to this many, as a restarting server may lack them.
const MOST_GONE = 1_000;

const button = find("#notify");
const available = window.isSecureContext && "Notification" in window;

let wanted = recall("localStorage", "notify") === "on";
/**
 * Each session's last wait or crash that is no longer news. Unset before the first overview.
 * @type {Map<string, string> | undefined}
 */
let known;

const enabled = () => wanted && available && Notification.permission === "granted";

/** @param {boolean} on */
function show(on) {
  wanted = on;
  button.ariaPressed = String(enabled());
}

/**
 * @param {boolean} on
 * @param {string} [why] Why they could not be turned on.
 */
function turn(on, why) {
  store("localStorage", "notify", on ? "on" : "off");
  tell("notify", on);
  show(on);
  put(find("#notice"), why);
}

export function offerNotifications() {
  show(wanted);
  hear("notify", show);
  hear("known", (/** @type {typeof known} */ theirs) => {
    known ??= theirs;
  });
  hear("hello", () => {
    if (wanted) tell("notify", true);
    tell("known", known);
  });
  button.addEventListener("click", async () => {
    if (enabled()) {
      turn(false);
    } else if (!available) {
      turn(false, "Notifications need a desktop browser, and HTTPS or localhost.");
    } else if ((await Notification.requestPermission()) === "granted") {
      turn(true);
    } else {
      turn(false, "The browser blocks notifications from this page. Allow them in its settings.");
    }
  });
}

/** Makes the next overview a first one, of which nothing is news. */
export function forgetNews() {
  known = undefined;
}

/**
 * @param {string} title
 * @param {string} body
 * @param {string} tag Makes one of two, should the lead pass to another tab just now.
 */
function raise(title, body, tag) {
  try {
    new Notification(title, { body, tag, icon: "icon.svg" }).onclick = () => window.focus();
  } catch {
    turn(false, "This browser does not let a page show notifications.");
  }
}

/**
 * Returns the sessions whose wait or crash is new. A wait is known by when it began, so it is the
 * same one after a reconnection or a spell of being stale.
 * @param {Overview} overview
 */
function takeNews({ sessions }) {
  const first = !known;
  known ??= new Map();
  /** @type {[string, Session][]} */
  const news = [];
  for (const [key, session] of sessions) {
    const group = groupOf(session);
    if (group === "waiting" || hasJustCrashed(session)) {
      const alarm = `${situationOf(session).label} ${session.since ?? ""}`;
      if (known.get(key) !== alarm) news.push([key, session]);
      known.set(key, alarm);
    } else if (group !== "stale" && group !== "background") {
      known.delete(key);
    }
  }
  if (known.size > sessions.size + MOST_GONE) {
    known = new Map([...known].filter(([key]) => sessions.has(key)));
  }
  return first ? [] : news;
}

/**
 * Raises a notification for each session that has come to need a person. Every tab keeps track,
 * and the one that leads speaks.
 * @param {Overview} overview
 * @param {boolean} leading
 */
export function notifyOfNews(overview, leading) {
  const news = takeNews(overview);
  if (!leading || !enabled() || news.length === 0) return;
  const tagOf = (/** @type {[string, Session]} */ [key, session]) =>
    `${key} ${situationOf(session).label} ${sinceOf(session)}`;
  if (news.length > MOST_AT_ONCE) {
    raise(`${news.length} agents need you`, "Open the board to see them.", tagOf(news[0]));
    return;
  }
  const nameOf = namer(overview.sessions.values());
  for (const entry of news) {
    const [, session] = entry;
    const where = [session.status.tool, `${session.tenant}/${session.environment}`];
    const which = session.label ?? session.branch;
    const title = `${nameOf(session)}${which ? ` (${which})` : ""}: ${situationOf(session).label}`;
    const lines = [session.detail, where.filter(Boolean).join(" in ")];
    raise(title, lines.filter(Boolean).join("\n"), tagOf(entry));
  }
}
