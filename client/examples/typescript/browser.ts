// A page that reads the environment, then shows each change of a session.
//
//   index.html?server=URL#TOKEN
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { LifecycleState } from "./gen/erun/status/v1/environment_pb.js";
import { StatusService } from "./gen/erun/status/v1/service_pb.js";

const baseUrl = new URLSearchParams(location.search).get("server") ?? "http://127.0.0.1:7411";
const token = location.hash.slice(1);
const auth = token ? { headers: { authorization: `Bearer ${token}` } } : {};
const say = (line: string) => document.querySelector("pre")?.append(`${line}\n`);

try {
  const client = createClient(StatusService, createConnectTransport({ baseUrl, useHttpGet: true }));
  const model = await client.getReadModel({}, auth);
  say(`${model.tenant}/${model.environment?.name}: ${LifecycleState[model.state]}`);
  for await (const change of client.watch({}, auth)) {
    for (const { status } of change.sessions) say(`watch ${status?.sessionId}: ${status?.reason}`);
  }
} catch (error) {
  say(String(error));
}
