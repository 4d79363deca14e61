// Draws what the URL asks for of an overview.

import { find, put, repeat } from "./dom.js";
import { drawEnvironments } from "./environments.js";
import { drawExplanation } from "./explanation.js";
import { Filter, showFilter } from "./filter.js";
import { groupOf } from "./model.js";
import { currentRoute, linkTo } from "./route.js";
import { drawSessions, tally } from "./sessions.js";
import { tick } from "./time.js";
import { drawTimeline } from "./timeline.js";
import { tallyTrouble } from "./trouble.js";
import { count, namer } from "./words.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {import("./model.js").Session} Session
 * @typedef {import("./route.js").Route} Route
 */

/** Where an environment's page leads back to. @type {Route} */
let lastList = { view: "now" };

/** @param {Route} route */
function drawNavigation(route) {
  if (route.view !== "environment") lastList = route;
  find("#board").dataset.view = route.view;
  find("#back").setAttribute("href", linkTo(lastList));
  for (const view of /** @type {const} */ (["now", "timeline"])) {
    find(`#to-${view}`).setAttribute("href", linkTo({ ...lastList, view }));
    find(`#to-${view}`).ariaCurrent = view === route.view ? "page" : null;
  }
  showFilter(lastList);
}

/**
 * Draws the heading, and returns it in short for the tab's title.
 * @param {Route} route
 * @param {Environment[]} environments
 * @param {Session[]} sessions
 */
function drawHeading({ view, tenant, name, mine }, environments, sessions) {
  const waiting = sessions.filter((session) => groupOf(session) === "waiting").length;
  const who = waiting ? count(waiting, "agent is", "agents are") : "Nobody is";
  const own = view === "environment" ? `${tenant}/${name}` : "";
  put(find("#headline"), own || `${who} waiting on you`);

  const troubles = tallyTrouble(environments, sessions);
  find("#trouble").hidden = troubles.length === 0;
  repeat(find("#trouble"), "#trouble-kind", troubles, (item, kind) => {
    const link = find("a", item);
    put(link, kind.text);
    if (own) link.removeAttribute("href");
    else link.setAttribute("href", linkTo({ view: "now", query: kind.name, mine }));
  });
  const places = count(environments.length, "environment");
  put(find("#tally"), own ? "" : `${tally(sessions) || "No sessions"} in ${places}`);
  const alarms = [waiting ? `(${waiting})` : "", troubles.length ? "⚠" : ""];
  return [...alarms, own && `${own} ·`, "erun-status"].filter(Boolean).join(" ");
}

/**
 * Draws an overview, and returns the tab's title.
 * @param {import("./model.js").Overview} overview
 * @param {() => void} redraw Called when something that was asked for has come.
 */
export function draw(overview, redraw) {
  const route = currentRoute();
  const { view } = route;
  const filter = new Filter(route);
  // The heading counts all within reach: words in the filter must not hide that you are needed.
  const environments = [...overview.environments.values()].filter((each) => filter.reaches(each));
  const sessions = [...overview.sessions.values()].filter((each) => filter.reaches(each));
  const foundEnvironments = environments.filter((each) => filter.matches(each));
  const foundSessions = sessions.filter((each) => filter.matches(each));

  drawNavigation(route);
  drawSessions(view === "timeline" ? [] : foundSessions, namer(overview.sessions.values()));
  drawEnvironments(view === "now" ? foundEnvironments : [], sessions);
  drawExplanation(view === "environment" ? environments[0] : undefined, sessions, redraw);
  const missing = view === "environment" && environments.length === 0;
  const hasDay = view === "timeline" || (view === "environment" && !missing);
  drawTimeline(overview, hasDay ? route : undefined);

  const found = [
    count(foundSessions.length, "session"),
    count(foundEnvironments.length, "environment"),
  ];
  put(find("#found"), filter.narrows && view === "now" ? `Found ${found.join(" and ")}.` : "");
  find("#missing").hidden = !missing;
  find("#empty").hidden = view !== "now" || overview.sessions.size > 0;
  tick();
  return drawHeading(route, environments, sessions);
}
