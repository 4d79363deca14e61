// Sessions in words for a person.

import { groupOf } from "./model.js";

/** @typedef {import("./model.js").Session} Session */

/** @type {Record<string, [label: string, tone: string]>} */
const SITUATIONS = {
  started: ["Just started", "plain"],
  finished: ["Finished its turn", "good"],
  permission: ["Needs permission", "warn"],
  question: ["Has a question", "warn"],
  error: ["Hit an error", "bad"],
  "awaiting-input": ["Needs you", "warn"],
  busy: ["Working", "busy"],
  idle: ["Idle", "plain"],
  quit: ["Quit", "plain"],
  crashed: ["Crashed", "bad"],
  vanished: ["Vanished", "warn"],
  lost: ["Lost in a restart", "warn"],
  exited: ["Exited", "plain"],
  "oom-killed": ["Out of memory", "bad"],
};

// The agents' own words for why they end. Most add nothing to "Quit".
const EXIT_REASONS = new Map([
  ["clear", "its conversation was cleared"],
  ["resume", "another conversation was resumed"],
  ["logout", "logged out"],
  ["prompt_input_exit", ""],
  ["other", ""],
  ["exit", ""],
  ["exited", ""],
  ["exited with code 0", ""],
]);

/**
 * @param {number} number
 * @param {string} noun
 * @param {string} [nouns]
 */
export const count = (number, noun, nouns = `${noun}s`) =>
  `${number.toLocaleString()} ${number === 1 ? noun : nouns}`;

/**
 * Says in a few words what a session is doing.
 * @param {Session} session
 */
export function situationOf(session) {
  const { status, waitReason, endReason } = session;
  const group = groupOf(session);
  if (group === "stale") {
    return { label: `Last seen ${status.state === "busy" ? "working" : "waiting"}`, tone: "plain" };
  }
  const [label, tone] = SITUATIONS[waitReason ?? endReason ?? ""] ??
    SITUATIONS[status.state] ?? [status.state, "plain"];
  return { label, tone: group === "background" ? "busy" : tone };
}

/**
 * Says what the situation does not: why it ended, what it asks about, or what still runs.
 * @param {Session} session
 */
export function noteOf({ status: { state, reason, exitCode }, backgroundTasks, detail }) {
  if (state !== "exited") {
    const tasks = backgroundTasks ? count(backgroundTasks, "background task") : "";
    return [detail, tasks].filter(Boolean).join("; ");
  }
  const why =
    EXIT_REASONS.get(reason) ?? (/^\w+$/.test(reason) ? reason.replaceAll("_", " ") : reason);
  const code = exitCode ? `exited with code ${exitCode}` : "";
  return [...new Set([why, code])].filter(Boolean).join("; ");
}

/**
 * Says where a session runs, if that is in a multiplexer.
 * @param {Session} session
 */
export const paneOf = ({ terminal }) =>
  terminal && `${terminal.multiplexer}, pane ${terminal.pane} of ${terminal.socket}`;

/**
 * Cuts a UUID at the end of an id to its first eight characters, as the CLI does.
 * @param {string} id
 */
export const shortId = (id) =>
  id.replace(/((?:^|_)[\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}$/i, "$1");

/**
 * Returns a function that names a session: by its project's folder, with as many of the folders
 * above as tell it from the other sessions' projects; else by its id.
 * @param {Iterable<Session>} sessions
 */
export function namer(sessions) {
  /** Gives `api`, `work/api` and so on. */
  const endingsOf = (/** @type {string} */ project) =>
    project
      .split("/")
      .filter(Boolean)
      .map((_, index, folders) => folders.slice(-1 - index).join("/"));
  const projects = [...new Set(Array.from(sessions, ({ project = "" }) => project))];
  const paths = new Map(projects.map(endingsOf).map((endings) => [endings.at(-1), endings]));
  const sharers = Map.groupBy([...paths.values()].flat(), (ending) => ending);
  const names = new Map(
    projects.map((project) => [
      project,
      endingsOf(project).find((ending) => sharers.get(ending)?.length === 1) ?? project,
    ]),
  );
  return (/** @type {Session} */ { project = "", status }) =>
    names.get(project) || shortId(status.sessionId);
}
