// Desktop notifications, which are off until the person asks for them.

import { find, put } from "./dom.js";
import { groupOf, sinceOf, situationOf, titleOf } from "./model.js";

/**
 * @typedef {import("./model.js").Overview} Overview
 * @typedef {import("./model.js").Session} Session
 */

const SETTING = "erun-status.notify";
// More than this at once, as after a long sleep, become one summary.
const MOST_AT_ONCE = 3;

const button = find("#notify");
const available = window.isSecureContext && "Notification" in window;

const enabled = () =>
  available && Notification.permission === "granted" && localStorage.getItem(SETTING) === "on";

/**
 * @param {boolean} on
 * @param {string} [why] Why they could not be turned on.
 */
function turn(on, why) {
  localStorage.setItem(SETTING, on ? "on" : "off");
  button.ariaPressed = String(on);
  put(find("#notice"), why);
}

export function offerNotifications() {
  button.ariaPressed = String(enabled());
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

/**
 * Says why a session deserves a notification, if it does.
 * @param {Session | undefined} session
 */
function alarmOf(session) {
  if (!session) return undefined;
  const alarming = groupOf(session) === "waiting" || session.status.state === "oom-killed";
  return alarming ? situationOf(session).label : undefined;
}

/**
 * @param {string} title
 * @param {string} body
 * @param {string} tag Lets two open boards raise one notification between them.
 */
function raise(title, body, tag) {
  try {
    new Notification(title, { body, tag, icon: "icon.svg" }).onclick = () => window.focus();
  } catch {
    turn(false, "This browser does not let a page show notifications.");
  }
}

/**
 * Raises a notification for each session that has come to need a person.
 * @param {Overview} before
 * @param {Overview} after
 */
export function notifyOfChanges(before, after) {
  if (!enabled()) return;
  const news = [...after.sessions].filter(([key, session]) => {
    const alarm = alarmOf(session);
    return alarm && alarm !== alarmOf(before.sessions.get(key));
  });
  const tagOf = (/** @type {[string, Session]} */ [key, session]) => `${key} ${sinceOf(session)}`;
  if (news.length > MOST_AT_ONCE) {
    raise(`${news.length} agents need you`, "Open the board to see them.", tagOf(news[0]));
    return;
  }
  for (const entry of news) {
    const [, session] = entry;
    const where = [session.status.tool, `${session.tenant}/${session.environment}`];
    const title = `${titleOf(session)}: ${alarmOf(session)}`;
    raise(title, where.filter(Boolean).join(" in "), tagOf(entry));
  }
}
