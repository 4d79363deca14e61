// Which sessions and environments a route shows, and the controls that change it.

import { subject } from "./credential.js";
import { find } from "./dom.js";
import { groupOf } from "./model.js";
import { currentRoute, linkTo } from "./route.js";
import { SETTINGS } from "./settings.js";
import { hasCrashed, troublesOf } from "./trouble.js";
import { noteOf, situationOf } from "./words.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {import("./model.js").Session} Session
 * @typedef {import("./route.js").Route} Route
 */

const field = /** @type {HTMLInputElement} */ (find("#filter"));

/** Whether a session or an environment is within a route's reach, and matches its words. */
export class Filter {
  #route;
  #owner;
  #words;

  /** @param {Route} route */
  constructor(route) {
    this.#route = route;
    // At the edge all is yours.
    this.#owner = route.mine && SETTINGS.hosted ? subject() : undefined;
    this.#words = (route.query ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    this.narrows = this.#words.length > 0;
  }

  /** @param {Session | Environment} item */
  reaches(item) {
    const { view, tenant, name } = this.#route;
    if (view !== "environment") return this.#owner === undefined || item.owner === this.#owner;
    return item.tenant === tenant && ("status" in item ? item.environment : item.name) === name;
  }

  /** @param {Session | Environment} item */
  matches(item) {
    if (!this.narrows) return true;
    const terms = "status" in item ? termsOfSession(item) : termsOfEnvironment(item);
    const text = terms.join("\n").toLowerCase();
    return this.#words.every((word) => text.includes(word));
  }
}

/** @param {Session} session */
const termsOfSession = (session) => [
  session.project,
  session.branch,
  session.label,
  session.status.sessionId,
  session.status.tool,
  session.status.state,
  session.owner,
  `${session.tenant}/${session.environment}`,
  groupOf(session),
  situationOf(session).label,
  noteOf(session),
  hasCrashed(session) ? "crashed" : "",
];

/** @param {Environment} environment */
const termsOfEnvironment = (environment) => [
  `${environment.tenant}/${environment.name}`,
  environment.type,
  environment.state,
  environment.owner,
  ...troublesOf(environment),
];

/** @param {Route} route */
export function showFilter(route) {
  if (field.value !== (route.query ?? "")) field.value = route.query ?? "";
  find("#mine").hidden = !SETTINGS.hosted;
  find("#mine").ariaPressed = String(Boolean(route.mine));
}

/** @param {() => void} onChange */
export function offerFilter(onChange) {
  const change = (/** @type {Partial<Route>} */ part) => {
    // In place, or Back would undo each letter.
    history.replaceState(null, "", linkTo({ ...currentRoute(), ...part }));
    onChange();
  };
  field.addEventListener("input", () => change({ query: field.value }));
  find("#mine").addEventListener("click", () => change({ mine: !currentRoute().mine }));
}
