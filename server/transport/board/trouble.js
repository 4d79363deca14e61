// What is wrong, and so comes first. The CLI's trouble.cc has the same rules.

import { sinceOf } from "./model.js";
import { DAY_MS, now } from "./time.js";
import { count } from "./words.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {import("./model.js").Session} Session
 */

/** @param {Session} session */
export const hasCrashed = ({ status, endReason }) =>
  endReason === "crashed" || status.state === "oom-killed";

/**
 * Ended sessions may be kept for ever, and an old crash is no news.
 * @param {Session} session
 */
export const hasJustCrashed = (session) =>
  hasCrashed(session) && now() - Date.parse(sinceOf(session)) < DAY_MS;

/** @param {Environment} environment */
export const stopFailed = ({ stopError, state }) => Boolean(stopError) && state !== "stopped";

/** @type {Record<string, (environment: Environment) => unknown>} */
const TROUBLES = {
  "failed deploy": ({ state, deploy }) =>
    state === "deploy-failed" || deploy?.verdict === "needs-recovery",
  "failed stop": stopFailed,
  "silent environment": ({ silentSince }) => silentSince,
  "broken config": ({ configError }) => configError,
  "unreadable environment": ({ error, configError }) => error && !configError,
};

/**
 * Names an environment's troubles.
 * @param {Environment} environment
 */
export const troublesOf = (environment) =>
  Object.keys(TROUBLES).filter((name) => TROUBLES[name](environment));

/**
 * Whether it was seen to be well: in no trouble, and deployed if it has a deploy. A state of
 * `running` alone does not say so.
 * @param {Environment} environment
 */
export function isKnownGood(environment) {
  const { deploy, type, undiagnosed } = environment;
  if (undiagnosed || troublesOf(environment).length > 0) return false;
  return deploy ? deploy.verdict === "deployed" : type === "host";
}

/**
 * Counts each kind of trouble that there is. The filter finds a kind by its `name`.
 * @param {Environment[]} environments
 * @param {Session[]} sessions
 */
export function tallyTrouble(environments, sessions) {
  const kinds = Object.entries(TROUBLES).map(([name, holds]) => {
    const harmed = environments.filter(holds);
    // One broken file may harm many.
    const size = name === "broken config" ? new Set(harmed.map(holds)).size : harmed.length;
    return { name, size, text: count(size, name) };
  });
  const size = sessions.filter(hasJustCrashed).length;
  kinds.push({ name: "crash", size, text: count(size, "crash", "crashes") });
  return kinds.filter((kind) => kind.size > 0);
}
