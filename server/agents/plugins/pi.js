import { guarded, report } from "./report.js";

/**
 * @typedef {{cwd: string, sessionManager: {getSessionId(): string}}} Context
 * @typedef {{reason?: string, title?: string, toolCallId?: string,
 *   messages?: {stopReason?: string}[]}} Event
 * @typedef {(event: Event, context: Context) => unknown} Handler
 */

/** @param {{on(name: string, handler: Handler): void}} pi */
export default function erunStatus(pi) {
  let working = false;
  let failed = false;

  /** @type {(context: Context, event: string, more?: object) => Promise<void>} */
  const say = ({ cwd, sessionManager }, event, more) =>
    report({ session: sessionManager.getSessionId(), project: cwd, event, ...more });

  // pi waits for what a handler returns, so only the last one returns its report.
  /** @type {Record<string, Handler>} */
  const handlers = {
    session_start({ reason }, context) {
      if (reason !== "reload") say(context, "started");
    },
    agent_start(_, context) {
      working = true;
      failed = false;
      say(context, "prompt");
    },
    tool_execution_start({ toolCallId }, context) {
      say(context, "busy", { call: toolCallId });
    },
    // A dialog does not say what it is for. One outside a turn is the person's own.
    ui_prompt_start({ title }, context) {
      if (working) say(context, "waiting", { call: "dialog", text: title });
    },
    ui_prompt_end(_, context) {
      if (working) say(context, "busy", { call: "dialog" });
    },
    // A retry may follow this.
    agent_end({ messages }) {
      failed = messages?.at(-1)?.stopReason === "error";
    },
    agent_settled(_, context) {
      working = false;
      say(context, failed ? "error" : "finished");
    },
    session_shutdown: ({ reason }, context) => reason !== "reload" && say(context, "exit"),
  };
  for (const [name, handler] of Object.entries(handlers)) {
    guarded(() => pi.on(name, guarded(handler)))();
  }
}
