// Draws the environments' cards.

import { splitCommand } from "./diagnosis.js";
import { put, slotsOf } from "./dom.js";
import { List } from "./list.js";
import { keyOf } from "./model.js";
import { linkTo } from "./route.js";
import { compare, tally } from "./sessions.js";
import { clock, now, putAge } from "./time.js";
import { isKnownGood, stopFailed, troublesOf } from "./trouble.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {import("./model.js").Session} Session
 * @typedef {{label: string, tone: string, ahead?: string, overdue?: string}} Outlook
 * @typedef {{key: string, environment: Environment, agents: string, outlook: Outlook}} Card
 */

/** @type {Record<string, [label: string, tone: string]>} */
const VERDICTS = {
  deployed: ["Deployed", "good"],
  "needs-recovery": ["Needs recovery", "bad"],
  "not-installed": ["Not installed", "plain"],
  unknown: ["Could not tell", "warn"],
};

const TROUBLED = new List("#troubled", "#environment", fillCard);
const OTHERS = new List("#environments", "#environment", fillCard);

/** @param {Environment} environment */
function toneOf(environment) {
  const { state, deploy } = environment;
  if (troublesOf(environment).length > 0) return "bad";
  if (state === "running" && isKnownGood(environment)) return "good";
  if (deploy?.verdict === "unknown" && state !== "stopped") return "warn";
  return state === "idle" ? "busy" : "plain";
}

/**
 * @param {Environment} environment
 * @returns {Outlook}
 */
function stopOutlook(environment) {
  const { state, managedCloud, deferredBy, stopPendingSince, stopAt, silentSince } = environment;
  if (stopFailed(environment)) return { label: "Stop failed", tone: "bad" };
  // Only a server that cannot see the environment leaves an unmanaged one unknown.
  if (silentSince || (!managedCloud && state === "unknown")) {
    return { label: "Not observed", tone: "plain" };
  }
  if (!managedCloud) return { label: "Off: not cloud-managed", tone: "plain" };
  if (state === "stopped") return { label: "Already stopped", tone: "plain" };
  const ahead = stopAt && Date.parse(stopAt) >= now() ? stopAt : undefined;
  if (stopPendingSince && ahead) return { label: "Stops", tone: "warn", ahead };
  if (stopPendingSince) return { label: "Was due to stop", tone: "warn", overdue: stopAt };
  if (ahead) return { label: "May stop", tone: "plain", ahead };
  if (deferredBy && !stopAt) return { label: "No end in sight", tone: "plain" };
  return { label: "May stop at any moment", tone: "warn" };
}

/**
 * @param {HTMLElement} item
 * @param {Card} card
 */
export function fillCard(item, { environment, agents, outlook }) {
  const { tenant, name, state, error, configError, deploy, deferredBy, silentSince } = environment;
  const slot = slotsOf(item);
  slot("link").setAttribute("href", linkTo({ view: "environment", tenant, name }));
  put(slot("tenant"), tenant);
  put(slot("name"), name);
  put(slot("type"), environment.type);
  put(slot("state"), state, toneOf(environment));
  put(slot("error"), [...new Set([error, configError])].filter(Boolean).join("\n"));
  slot("owned").hidden = !environment.owner;
  put(slot("owner"), environment.owner);
  putAge(slot("silent"), silentSince);

  const hasDeploy = deploy || environment.undiagnosed;
  slot("deploy").hidden = !hasDeploy && (environment.type === "host" || Boolean(error));
  const unread = environment.undiagnosed && !silentSince ? "Not diagnosed yet" : "Not diagnosed";
  const [verdict, tone] = VERDICTS[deploy?.verdict ?? ""] ?? [deploy?.verdict ?? unread, "plain"];
  put(slot("verdict"), verdict, silentSince && tone === "good" ? "plain" : tone);
  putAge(slot("diagnosed"), deploy?.diagnosedAt);
  put(slot("detail"), deploy?.description ?? splitCommand(deploy?.detail ?? "").advice);

  slot("stop").hidden = Boolean(error);
  put(slot("outlook"), outlook.label, outlook.tone);
  putAge(slot("ahead"), outlook.ahead);
  putAge(slot("overdue"), outlook.overdue);
  const moment = outlook.ahead ?? outlook.overdue;
  put(slot("moment"), moment && `at ${clock(moment)}`);
  put(slot("failure"), stopFailed(environment) ? environment.stopError : "");
  const deferred = deferredBy && state !== "stopped";
  put(slot("deferred"), deferred ? `Deferred by ${deferredBy.join("; ")}` : "");

  put(slot("agents"), agents || "None");
}

/**
 * @param {Environment} environment
 * @param {Session[]} sessions Its own.
 * @returns {Card}
 */
export const cardOf = (environment, sessions) => ({
  key: keyOf(environment.tenant, environment.name),
  environment,
  agents: tally(sessions),
  outlook: stopOutlook(environment),
});

/**
 * @param {Environment[]} environments
 * @param {Session[]} sessions
 */
export function drawEnvironments(environments, sessions) {
  const own = Map.groupBy(sessions, (each) => keyOf(each.tenant, each.environment));
  const cards = environments
    .toSorted((a, b) => compare(a.tenant, b.tenant) || compare(a.name, b.name))
    .map((each) => cardOf(each, own.get(keyOf(each.tenant, each.name)) ?? []));
  const troubled = Map.groupBy(cards, (card) => troublesOf(card.environment).length > 0);
  TROUBLED.show(troubled.get(true) ?? []);
  OTHERS.show(troubled.get(false) ?? []);
}
