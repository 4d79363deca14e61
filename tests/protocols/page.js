// What a page does with connect-web or grpc-web, as each comes. It notes each step in `said`.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";
import { GrpcWebClientBase, MethodDescriptor } from "grpc-web";
import { StatusService } from "../../client/examples/typescript/gen/erun/status/v1/service_pb.js";

const said = [];
const report = { report: { sessionId: "später", event: 3 } };
const noteChange = ({ sessions }) => said.push(...sessions.map(({ status }) => status.state));

async function withConnectWeb(transport, headers) {
  const client = createClient(StatusService, transport);
  await client.getReadModel({}).catch((error) => said.push(error.code, error.rawMessage));
  said.push((await client.getReadModel({}, { headers, timeoutMs: 60_000 })).tenant);
  said.push((await client.reportAISession(report, { headers })).sessionId);
  try {
    for await (const change of client.watch({}, { headers })) noteChange(change);
  } catch (error) {
    said.push(error.code);
  }
}

// Its generated code makes these same calls.
async function withGrpcWeb(url, format, headers) {
  const client = new GrpcWebClientBase({ format });
  const call = (how, { name, input, output }, request, metadata) => {
    const path = `/${StatusService.typeName}/${name}`;
    const encode = (message) => toBinary(input, create(input, message));
    const decode = (bytes) => fromBinary(output, bytes);
    const method = new MethodDescriptor(path, how, Object, Object, encode, decode);
    return client[how](url + path, request, metadata, method);
  };
  const { getReadModel, reportAISession, watch } = StatusService.method;
  await call("unaryCall", getReadModel, {}, {}).catch((error) =>
    said.push(error.code, error.message),
  );
  said.push((await call("unaryCall", getReadModel, {}, headers)).tenant);
  said.push((await call("unaryCall", reportAISession, report, headers)).sessionId);
  call("serverStreaming", watch, {}, headers)
    .on("data", noteChange)
    .on("error", (error) => said.push(error.code));
}

function run(name, baseUrl, token) {
  const headers = { authorization: `Bearer ${token}` };
  const [library, format] = name.split(" ");
  const options = { baseUrl, useBinaryFormat: format === "binary", useHttpGet: format === "get" };
  if (library === "grpc-web") return withGrpcWeb(baseUrl, format, headers);
  const transport = library === "connect" ? createConnectTransport : createGrpcWebTransport;
  return withConnectWeb(transport(options), headers);
}

Object.assign(globalThis, { said, run });
