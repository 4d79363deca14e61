import { guarded, report } from "./report.js";

/**
 * @typedef {object} Properties
 * @property {string} sessionID
 * @property {string} [id]
 * @property {string} [requestID]
 * @property {string} [permission]
 * @property {{id: string, parentID?: string}} [info]
 * @property {{type: string}} [status]
 * @property {{name: string}} [error]
 * @property {{command?: string}} [metadata]
 * @property {{question: string}[]} [questions]
 * @typedef {{sessionID: string, callID?: string}} Step
 */

/** @param {{directory?: string}} [context] */
export const ErunStatus = async (context) => {
  /** Each subagent's session, with the one that a person talks to. @type {Map<string, string>} */
  const roots = new Map();
  /** @type {Set<string>} */
  const open = new Set();
  /** Busy comes many times a turn, and idle twice after a failure. @type {Set<string>} */
  const working = new Set();

  /** @type {(id: string, event: string, more?: object) => void} */
  function say(id, event, more) {
    const session = roots.get(id) ?? id;
    if (!session) return;
    open.add(session);
    const subagent = session === id ? undefined : id;
    report({ session, subagent, event, project: context?.directory, ...more });
  }

  /** @type {(id: string, event: string) => void} */
  function endTurn(id, event) {
    if (working.delete(id)) say(id, event);
  }

  /** @type {(type: string, properties: Properties) => void} */
  function hear(type, { info, status, error, sessionID: id = info?.id ?? "", ...asked }) {
    if (info?.parentID && type.startsWith("session.")) {
      roots.set(info.id, roots.get(info.parentID) ?? info.parentID);
    } else if (type === "session.created") {
      if (!open.has(id)) say(id, "started");
    } else if (type === "session.deleted") {
      if (open.delete(id)) report({ session: id, event: "exit" });
    } else if (type === "session.idle" || (type === "session.status" && status?.type === "idle")) {
      endTurn(id, "finished");
    } else if (type === "session.status" && !working.has(id)) {
      working.add(id);
      say(id, "busy");
    } else if (type === "session.error") {
      endTurn(id, error?.name === "MessageAbortedError" ? "finished" : "error");
    } else if (type === "permission.asked") {
      const text = asked.metadata?.command;
      say(id, "permission", { call: asked.id, detail: asked.permission, text });
    } else if (type === "question.asked") {
      const text = asked.questions?.[0]?.question;
      say(id, "question", { call: asked.id, detail: "question", text });
    } else if (/^(permission|question)\.(replied|rejected)$/.test(type) && working.has(id)) {
      say(id, "busy", { call: asked.requestID });
    }
  }

  return {
    event: guarded((/** @type {{event: {type: string, properties: Properties}}} */ { event }) =>
      hear(event.type, event.properties),
    ),
    "chat.message": guarded((/** @type {Step} */ { sessionID }) => {
      // One that is queued behind a turn settles none of that turn's dialogs.
      if (working.has(sessionID)) return;
      working.add(sessionID);
      say(sessionID, "prompt");
    }),
    "tool.execute.before": guarded((/** @type {Step} */ { sessionID, callID }) => {
      if (working.has(sessionID)) say(sessionID, "busy", { call: callID });
    }),
    dispose: guarded(() =>
      Promise.all([...open].map((session) => report({ session, event: "exit" }))),
    ),
  };
};
