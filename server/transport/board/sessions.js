// Draws the lists of sessions.

import { find, instantiate, put, putFacts, slotsOf } from "./dom.js";
import { List } from "./list.js";
import { groupOf, keyOfSession, sinceOf } from "./model.js";
import { linkTo } from "./route.js";
import { clock, putAge } from "./time.js";
import { hasJustCrashed } from "./trouble.js";
import { noteOf, paneOf, shortId, situationOf } from "./words.js";

/**
 * @typedef {import("./model.js").Session} Session
 * @typedef {{key: string, title: string, session: Session}} Row
 * @typedef {(a: Row, b: Row) => number} Order
 */

/** @type {(a: string, b: string) => number} */
export const compare = (a, b) => Number(a > b) - Number(a < b);

/** Whether it is held up in mid-turn, which is more urgent than a turn that is over. */
const isBlocked = (/** @type {Row} */ { session }) => session.waitReason !== "finished";

/** @type {Order} */
const newestFirst = (a, b) => compare(sinceOf(b.session), sinceOf(a.session));
/** By name, or the rows would jump at each tool call. @type {Order} */
const byTitle = (a, b) => compare(a.title, b.title);

/** Each section's order, in the order of the sections. @type {Record<string, Order>} */
const ORDERS = {
  crashed: newestFirst,
  waiting: (a, b) => Number(isBlocked(b)) - Number(isBlocked(a)) || newestFirst(b, a),
  working: byTitle,
  background: byTitle,
  ready: newestFirst,
  stale: newestFirst,
  ended: newestFirst,
};
const SECTIONS = Object.keys(ORDERS);
const LISTS = SECTIONS.map((section) => new List(`#${section}`, "#session", fillRow));

/** @param {Session} session */
const sectionOf = (session) => (hasJustCrashed(session) ? "crashed" : groupOf(session));

/**
 * Fills the lines that say which session a row is of, and how it stands.
 * @param {HTMLElement} item
 * @param {Row} row
 */
export function fillHeading(item, { session, title }) {
  const { label, tone } = situationOf(session);
  const { sessionId, tool } = session.status;
  if (!item.querySelector(".what")) find("summary", item).prepend(...instantiate("#who").children);
  const slot = slotsOf(item);
  item.dataset.tone = tone;
  put(slot("title"), title);
  put(slot("why"), label);
  put(slot("reason"), noteOf(session));
  put(slot("owner"), session.owner);
  put(slot("tool"), tool);
  put(slot("environment"), `${session.tenant}/${session.environment}`);
  put(slot("label"), session.label);
  put(slot("branch"), session.branch);
  put(slot("id"), title === shortId(sessionId) ? "" : shortId(sessionId));
}

/**
 * Has `fill` called when a row is opened, and at once if it is open. Most never are.
 * @param {HTMLElement} item
 * @param {() => void} fill
 */
export function whenOpen(item, fill) {
  const details = /** @type {HTMLDetailsElement} */ (find("details", item));
  details.ontoggle = () => details.open && fill();
  if (details.open) fill();
}

/**
 * @param {HTMLElement} item
 * @param {Row} row
 */
function fillRow(item, row) {
  const { session } = row;
  const slot = slotsOf(item);
  const since = sinceOf(session);
  // Nobody knows that a stale state has lasted, so it has no age.
  const stale = groupOf(session) === "stale";
  fillHeading(item, row);
  putAge(slot("age"), stale ? undefined : since);
  put(slot("moment"), stale && since ? clock(since) : "");
  whenOpen(item, () => {
    const { tenant, environment: name, status } = session;
    putFacts(slot("facts"), [
      ["Project", session.project],
      ["Branch", session.branch],
      ["Label", session.label],
      ["Terminal", paneOf(session)],
      ["Session", status.sessionId],
      ["Tool", status.tool],
      ["Owner", session.owner],
      ["Since", since && new Date(since).toLocaleString()],
      ["Note", noteOf(session)],
    ]);
    put(slot("link"), `Open ${tenant}/${name}`);
    slot("link").setAttribute("href", linkTo({ view: "environment", tenant, name }));
  });
}

/**
 * Counts sessions, as in "2 waiting · 1 working".
 * @param {Session[]} sessions
 */
export function tally(sessions) {
  const sections = Map.groupBy(sessions, (session) => String(sectionOf(session)));
  return SECTIONS.filter((section) => sections.has(section))
    .map((section) => `${sections.get(section)?.length.toLocaleString()} ${section}`)
    .join(" · ");
}

/**
 * @param {Session[]} sessions
 * @param {(session: Session) => string} nameOf
 */
export function drawSessions(sessions, nameOf) {
  const rows = sessions.map((each) => ({
    key: keyOfSession(each),
    title: nameOf(each),
    session: each,
  }));
  const sections = Map.groupBy(rows, (row) => String(sectionOf(row.session)));
  SECTIONS.forEach((section, index) => {
    const shown = (sections.get(section) ?? []).sort(ORDERS[section]);
    LISTS[index].show(shown, section === "waiting" ? shown.filter(isBlocked).length : 0);
  });
}
