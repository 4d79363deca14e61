// Draws an overview.

import { find, instantiate, List, put } from "./dom.js";
import { groupOf, keyOf, sinceOf, situationOf, titleOf } from "./model.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {import("./model.js").Group} Group
 * @typedef {import("./model.js").Overview} Overview
 * @typedef {import("./model.js").Session} Session
 */

/** @type {Record<Group, List>} */
const SESSION_LISTS = {
  waiting: new List("#waiting", 50),
  working: new List("#working", 20),
  background: new List("#background", 20),
  ready: new List("#ready", 10),
  stale: new List("#stale", 10),
  ended: new List("#ended", 5),
};
const GROUPS = /** @type {Group[]} */ (Object.keys(SESSION_LISTS));
const ENVIRONMENT_LIST = new List("#environments", 50);

/** @type {Record<string, string>} */
const STATE_TONES = { running: "good", idle: "busy", "deploy-failed": "bad" };

/** @type {Record<string, [label: string, tone: string]>} */
const VERDICTS = {
  deployed: ["Deployed", "good"],
  "needs-recovery": ["Needs recovery", "bad"],
  "not-installed": ["Not installed", "plain"],
  unknown: ["Could not tell", "warn"],
};

/** @param {HTMLElement} element */
const slotsOf = (element) => (/** @type {string} */ name) => find(`[data-slot=${name}]`, element);

/**
 * Gives `holder`, or the <time> in it, a moment whose age tick() keeps current.
 * @param {HTMLElement} holder
 * @param {string | undefined} moment
 */
function putAge(holder, moment) {
  holder.hidden = !moment;
  if (!moment) return;
  const time = holder.querySelector("time") ?? holder;
  time.setAttribute("datetime", moment);
  time.title = new Date(moment).toLocaleString();
}

/** @param {Session} session */
function drawSession(session) {
  const { status, project, backgroundTasks } = session;
  const { label, tone } = situationOf(session);
  const title = titleOf(session);
  const item = instantiate("#session");
  const slot = slotsOf(item);
  item.dataset.tone = tone;
  put(slot("title"), title);
  slot("title").title = project ?? "";
  put(slot("why"), label);
  slot("why").title = status.reason;
  const explained = status.state === "exited" && status.reason !== "exited";
  const tasks = `${backgroundTasks} background task${backgroundTasks === 1 ? "" : "s"}`;
  put(slot("reason"), explained ? status.reason : backgroundTasks ? tasks : "");
  put(slot("owner"), session.owner);
  put(slot("tool"), status.tool);
  put(slot("environment"), `${session.tenant}/${session.environment}`);
  put(slot("id"), title === status.sessionId ? "" : status.sessionId);
  putAge(slot("age"), sinceOf(session));
  return item;
}

/**
 * @param {Environment} environment
 * @returns {[label: string, tone: string]}
 */
function stopOutlook({ state, managedCloud, deferredBy, stopPendingSince }) {
  if (!managedCloud) {
    // Only a server that cannot see the environment leaves an unmanaged one unknown.
    return [state === "unknown" ? "Not observed" : "Off: not cloud-managed", "plain"];
  }
  if (state === "stopped") return ["Already stopped", "plain"];
  if (stopPendingSince) return ["About to stop", "warn"];
  return deferredBy ? ["Deferred by", "plain"] : ["Nothing defers it", "warn"];
}

/** @param {{environment: Environment, agents: string}} card */
function drawEnvironment({ environment, agents }) {
  const { state, error, deploy, deferredBy, managedCloud } = environment;
  const item = instantiate("#environment");
  const slot = slotsOf(item);
  put(slot("tenant"), environment.tenant);
  put(slot("name"), environment.name);
  put(slot("type"), environment.type);
  put(slot("state"), state, STATE_TONES[state] ?? "plain");
  put(slot("error"), error);
  slot("owned").hidden = !environment.owner;
  put(slot("owner"), environment.owner);
  putAge(slot("silent"), environment.silentSince);

  slot("deploy").hidden = !deploy && (environment.type === "host" || Boolean(error));
  const verdict = VERDICTS[deploy?.verdict ?? ""] ?? [deploy?.verdict ?? "Not diagnosed", "plain"];
  put(slot("verdict"), ...verdict);
  putAge(slot("diagnosed"), deploy?.diagnosedAt);
  put(slot("detail"), deploy?.detail);

  slot("stop").hidden = Boolean(error);
  put(slot("outlook"), ...stopOutlook(environment));
  putAge(slot("armed"), environment.stopPendingSince);
  put(slot("deferred"), managedCloud && state !== "stopped" ? deferredBy?.join("\n") : "");

  put(slot("agents"), agents || "None");
  return item;
}

/**
 * Counts sessions, as in "2 waiting · 1 working".
 * @param {Session[]} sessions
 */
function tally(sessions) {
  const groups = Map.groupBy(sessions, groupOf);
  return GROUPS.filter((group) => groups.has(group))
    .map((group) => `${groups.get(group)?.length.toLocaleString()} ${group}`)
    .join(" · ");
}

/**
 * @param {string} a
 * @param {string} b
 */
const compare = (a, b) => Number(a > b) - Number(a < b);

/**
 * Draws the overview, and returns how many sessions are waiting on a person.
 * @param {Overview} overview
 */
export function draw(overview) {
  const sessions = [...overview.sessions.values()];
  const groups = Map.groupBy(sessions, groupOf);
  /** @type {Record<Group, (a: Session, b: Session) => number>} */
  const orders = {
    waiting: (a, b) => compare(sinceOf(a), sinceOf(b)),
    // By name, or the rows would jump at each tool call.
    working: (a, b) => compare(titleOf(a), titleOf(b)),
    background: (a, b) => compare(titleOf(a), titleOf(b)),
    ready: (a, b) => compare(sinceOf(b), sinceOf(a)),
    stale: (a, b) => compare(sinceOf(b), sinceOf(a)),
    ended: (a, b) => compare(sinceOf(b), sinceOf(a)),
  };
  for (const group of GROUPS) {
    SESSION_LISTS[group].show((groups.get(group) ?? []).sort(orders[group]), drawSession);
  }
  find("#empty").hidden = sessions.length > 0;

  const byEnvironment = Map.groupBy(sessions, (each) => keyOf(each.tenant, each.environment));
  const cards = [...overview.environments]
    .sort(([, a], [, b]) => compare(a.tenant, b.tenant) || compare(a.name, b.name))
    .map(([key, environment]) => ({ environment, agents: tally(byEnvironment.get(key) ?? []) }));
  ENVIRONMENT_LIST.show(cards, drawEnvironment);

  const waiting = groups.get("waiting")?.length ?? 0;
  const who = ["Nobody is", "1 agent is"][waiting] ?? `${waiting.toLocaleString()} agents are`;
  put(find("#headline"), `${who} waiting on you`);
  const places = `${cards.length} environment${cards.length === 1 ? "" : "s"}`;
  put(find("#tally"), `${tally(sessions) || "No sessions"} in ${places}`);
  return waiting;
}

/**
 * Spells a length of time in at most two units: 45s, 12m, 3h 5m, 2d.
 * @param {number} ms
 */
function brief(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m`;
  if (hours < 24) return `${hours}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
  return `${Math.floor(hours / 24)}d${hours % 24 ? ` ${hours % 24}h` : ""}`;
}

/**
 * Brings each age on the page up to date.
 * @param {number} now By the server's clock, in milliseconds.
 */
export function tick(now) {
  for (const time of document.querySelectorAll("time")) {
    if (time.dateTime) put(time, brief(now - Date.parse(time.dateTime)));
  }
}
