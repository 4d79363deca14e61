// Draws each session's day: when it worked, when it waited, and how it ended.

import { Day, spansOf } from "./day.js";
import { find, put, putFacts, repeat, slotsOf } from "./dom.js";
import { Filter } from "./filter.js";
import { List } from "./list.js";
import { fillHeading, whenOpen } from "./sessions.js";
import { brief, clock, DAY_MS, now } from "./time.js";
import { hasCrashed } from "./trouble.js";
import { namer, noteOf, situationOf } from "./words.js";

/**
 * @typedef {import("./day.js").Span} Span
 * @typedef {import("./model.js").Overview} Overview
 * @typedef {import("./route.js").Route} Route
 * @typedef {{kind: string, start: number, end?: number, lasts?: boolean, text: string,
 *   tone: string, crash: boolean}} Entry
 * @typedef {import("./sessions.js").Row & {entries: Entry[], totals: string}} Line
 */

// CSS places the spans, so that time passes with no redrawing. Its numbers are too coarse for
// times since 1970.
const EPOCH = Date.now();
const SHORTEST_AXIS_MS = 60_000;

const section = find("#timeline");
const LIST = new List("#timeline", "#day", fillLine);

/** @type {{scope: string, day: Day, overview: Overview, route: Route} | undefined} */
let shown;

/** @type {(element: HTMLElement, name: string, time: number) => void} */
const place = (element, name, time) =>
  element.style.setProperty(name, String(Math.round((time - EPOCH) / 1000)));

/**
 * @param {Span} span
 * @returns {Entry}
 */
function entryOf({ session, kind, start, end, lasts }) {
  const { label, tone } = situationOf(session);
  const lead = kind === "waiting" ? ", and waited" : " for";
  const open = lasts ? ", until now" : ", end not seen";
  const length = kind === "ended" ? "" : end === undefined ? open : `${lead} ${brief(end - start)}`;
  const note = noteOf(session);
  const text = `${label}${length}${note && ` (${note})`}`;
  return { kind, start, end, lasts, text, tone, crash: hasCrashed(session) };
}

/** @param {Span[]} spans */
function totalsOf(spans) {
  const sum = (/** @type {string} */ kind) =>
    spans
      .filter((span) => span.kind === kind)
      .map(
        ({ start, end, lasts }) =>
          (lasts ? now() : (end ?? start)) - Math.max(start, now() - DAY_MS),
      )
      .reduce((total, length) => total + Math.max(length, 0), 0);
  return `worked ${brief(sum("working"))}\nwaited ${brief(sum("waiting"))}`;
}

/**
 * @param {HTMLElement} item
 * @param {Line} line
 */
function fillLine(item, line) {
  const slot = slotsOf(item);
  fillHeading(item, line);
  put(slot("totals"), line.totals);
  const marks = line.entries.filter(({ kind }) => kind !== "other");
  repeat(slot("bar"), "#span", marks, (mark, { kind, start, end, lasts, crash }) => {
    mark.dataset.kind = crash ? "crashed" : kind;
    place(mark, "--start", start);
    if (lasts) mark.style.removeProperty("--end");
    else place(mark, "--end", end ?? start);
  });
  whenOpen(item, () => {
    putFacts(slot("facts"), [
      ["Project", line.session.project],
      ...line.entries.map(
        ({ start, text, tone }) =>
          /** @type {[string, string, string]} */ ([clock(start), text, tone]),
      ),
    ]);
  });
}

function redraw() {
  const lines = shown?.day.loaded
    ? linesOf(shown.day, shown.overview, new Filter(shown.route))
    : [];
  const first = lines.reduce((time, { entries }) => Math.min(time, entries[0].start), now());
  const from = Math.max(now() - DAY_MS, Math.min(first, now() - SHORTEST_AXIS_MS));
  place(section, "--from", from);
  place(section, "--now", now());
  put(find("#axis-start"), clock(from));
  put(find("#axis-middle"), clock((from + now()) / 2));
  put(find("#axis-end"), clock(now()));
  LIST.show(lines);
  const state = shown?.day.loaded
    ? "No session to show from the last 24 hours."
    : "Reading the events…";
  put(find("#timeline-state"), shown && (shown.day.problem || (lines.length ? "" : state)));
}

/**
 * @param {Day} day
 * @param {Overview} overview
 * @param {Filter} filter
 * @returns {Line[]} The latest change first.
 */
function linesOf(day, overview, filter) {
  // A session that has been deleted still had its day.
  const sessions = new Map(overview.sessions);
  for (const [key, changes] of day.changes) {
    if (!sessions.has(key)) sessions.set(key, changes[changes.length - 1].session);
  }
  const nameOf = namer(sessions.values());
  return [...sessions]
    .filter(([, session]) => filter.reaches(session) && filter.matches(session))
    .map(([key, session]) => {
      const spans = spansOf(day.changes.get(key) ?? [], overview.sessions.get(key));
      const entries = spans.map(entryOf);
      return { key, session, title: nameOf(session), entries, totals: totalsOf(spans) };
    })
    .filter(({ entries }) => entries.length > 0)
    .sort((a, b) => (b.entries.at(-1)?.start ?? 0) - (a.entries.at(-1)?.start ?? 0));
}

/**
 * Draws the timeline of what a route shows, or with no route empties it.
 * @param {Overview} overview
 * @param {Route} [route]
 */
export function drawTimeline(overview, route) {
  const before = shown;
  if (route) {
    const { tenant = "", name: environment = "" } = route;
    const scope = JSON.stringify([tenant, environment]);
    const day = shown?.scope === scope ? shown.day : new Day({ tenant, environment }, redraw);
    shown = { scope, day, overview, route };
    if (!document.hidden) day.sync();
  } else {
    shown = undefined;
  }
  // Any other change is drawn once its events are here.
  if (JSON.stringify(before?.route) !== JSON.stringify(route)) redraw();
}
