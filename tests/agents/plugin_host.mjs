// plugin_host.mjs PLUGIN: stands in for OpenCode or pi. Each line on stdin is a list of recorded
// events, which it gives to the plugin. It answers once the hooks that this started have ended.
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const plugin = await import(process.argv[2]);
const handlers = (await plugin.ErunStatus?.({ directory: "/home/user/project" })) ?? {};
plugin.default?.({ on: (name, handler) => Object.assign(handlers, { [name]: handler }) });

for await (const line of createInterface({ input: process.stdin })) {
  for (const { hook, payload } of JSON.parse(line)) {
    const context = payload?.ctx && {
      cwd: payload.ctx.cwd,
      sessionManager: { getSessionId: () => payload.ctx.sessionId },
    };
    await handlers[hook]?.(hook === "event" ? { event: payload } : payload, context);
  }
  // Twice in a row, since there is a gap between one hook's end and the next one's start.
  for (let quiet = 0; quiet < 2; ) {
    await setTimeout(5);
    quiet = process.getActiveResourcesInfo().includes("ProcessWrap") ? 0 : quiet + 1;
  }
  console.log("done");
}
