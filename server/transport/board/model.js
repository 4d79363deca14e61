// The page's copy of the overview, and what it means for a person.

/**
 * @typedef {{sessionId: string, tool?: string, state: string, reason: string,
 *   lastActivity?: string}} Status
 * @typedef {{tenant: string, environment: string, status: Status, waitReason?: string,
 *   project?: string, since?: string, backgroundTasks?: number, endReason?: string,
 *   stale?: boolean, owner?: string}} Session
 * @typedef {{verdict: string, detail?: string, diagnosedAt: string}} Deploy
 * @typedef {{tenant: string, name: string, type?: string, state: string, error?: string,
 *   managedCloud?: boolean, deferredBy?: string[], stopPendingSince?: string,
 *   deploy?: Deploy, owner?: string, silentSince?: string}} Environment
 * @typedef {{tenant: string, environment: string, sessionId?: string}} Removal
 * @typedef {{time: string, reset?: boolean, environments?: Environment[], sessions?: Session[],
 *   removals?: Removal[], more?: boolean}} WatchResponse
 * @typedef {"waiting" | "working" | "background" | "ready" | "stale" | "ended"} Group
 */

/** @param {...string} names */
export const keyOf = (...names) => JSON.stringify(names);

/** An overview. One that has been shown is never changed: a copy is. */
export class Overview {
  /** @param {Overview} [original] */
  constructor(original) {
    /** @type {Map<string, Environment>} */
    this.environments = new Map(original?.environments);
    /** @type {Map<string, Session>} */
    this.sessions = new Map(original?.sessions);
  }

  /** @param {WatchResponse} message */
  apply({ reset, environments = [], sessions = [], removals = [] }) {
    if (reset) {
      this.environments.clear();
      this.sessions.clear();
    }
    for (const each of environments) this.environments.set(keyOf(each.tenant, each.name), each);
    for (const each of sessions) {
      this.sessions.set(keyOf(each.tenant, each.environment, each.status.sessionId), each);
    }
    for (const { tenant, environment, sessionId } of removals) {
      if (sessionId) {
        this.sessions.delete(keyOf(tenant, environment, sessionId));
        continue;
      }
      this.environments.delete(keyOf(tenant, environment));
      for (const [key, each] of this.sessions) {
        if (each.tenant === tenant && each.environment === environment) this.sessions.delete(key);
      }
    }
  }
}

/**
 * @param {Session} session
 * @returns {Group}
 */
export function groupOf({ status, waitReason, backgroundTasks, stale }) {
  if (status.state === "exited" || status.state === "oom-killed") return "ended";
  if (stale) return "stale";
  if (status.state === "busy") return "working";
  if (waitReason === "finished" && backgroundTasks) return "background";
  // One that has only just started needs no attention.
  return status.state === "awaiting-input" && waitReason !== "started" ? "waiting" : "ready";
}

/**
 * Says when a session's state, or its wait, began.
 * @param {Session} session
 */
export const sinceOf = ({ since, status }) => since ?? status.lastActivity ?? "";

/** @type {Record<string, [label: string, tone: string]>} */
const SITUATIONS = {
  started: ["Just started", "plain"],
  finished: ["Finished its turn", "good"],
  permission: ["Needs permission", "warn"],
  question: ["Has a question", "warn"],
  error: ["Hit an error", "bad"],
  "awaiting-input": ["Needs you", "warn"],
  busy: ["Working", "busy"],
  quit: ["Quit", "plain"],
  crashed: ["Crashed", "bad"],
  vanished: ["Vanished", "warn"],
  lost: ["Lost in a restart", "warn"],
  exited: ["Exited", "plain"],
  "oom-killed": ["Out of memory", "bad"],
};

/**
 * Says in a few words what a session is doing.
 * @param {Session} session
 */
export function situationOf(session) {
  const { status, waitReason, endReason } = session;
  const group = groupOf(session);
  if (group === "stale") return { label: `Last seen ${status.state}`, tone: "plain" };
  const [label, tone] = SITUATIONS[waitReason ?? endReason ?? ""] ??
    SITUATIONS[status.state] ?? [status.state, "plain"];
  return { label, tone: group === "background" ? "busy" : tone };
}

/**
 * Names a session by its project's folder, else by its id.
 * @param {Session} session
 */
export function titleOf({ project = "", status }) {
  return project.split("/").findLast(Boolean) ?? status.sessionId;
}
