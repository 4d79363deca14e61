"""Each way of asking, behind one interface.

A surface's `ask(call)` returns the reply in the contract's JSON, or raises Refused. A call is a
dict with `rpc` and the request's fields. `serves(call)` says whether the surface can make it.
"""

import json
from urllib.parse import quote, urlencode

import grpc
import jsonschema

from tests.harness import protos
from tests.harness.server import grpc_reason
from tests.protocols import framed

# The one table of errors: a code's HTTP status and its gRPC code.
ERRORS = {
    "INVALID_BODY": (400, "INVALID_ARGUMENT"),
    "INVALID_ARGUMENT": (400, "INVALID_ARGUMENT"),
    "UNAUTHENTICATED": (401, "UNAUTHENTICATED"),
    "FORBIDDEN": (403, "PERMISSION_DENIED"),
    "NOT_FOUND": (404, "NOT_FOUND"),
    "INVALID_CONFIG": (500, "FAILED_PRECONDITION"),
    "INTERNAL_SERVER_ERROR": (500, "INTERNAL"),
    "UNSUPPORTED": (501, "UNIMPLEMENTED"),
}


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(code, message)
        self.code, self.message = code, message


def fields_of(call):
    return {key: value for key, value in call.items() if key != "rpc"}


def closed(schema):
    """Makes a schema refuse keys that it does not list, which the served ones allow."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return extra | {key: closed(value) for key, value in schema.items()}


class Surface:
    def __init__(self, server, flags):
        self.server, self.flags = server, flags

    @staticmethod
    def serves(call):
        return True

    def close(self):
        pass


class Grpc(Surface):
    channel = None

    def ask(self, call):
        try:
            reply = self.server.grpc(call["rpc"], channel=self.channel, **fields_of(call))
            return protos.to_contract(reply)
        except grpc.RpcError as error:
            assert error.code().name == ERRORS[grpc_reason(error)][1]
            raise Refused(grpc_reason(error), error.details()) from None


class GrpcOnHttpPort(Grpc):
    def __init__(self, server, flags):
        super().__init__(server, flags)
        self.channel = server.dial(server.http_address)

    def close(self):
        self.channel.close()


def framed_surface(kind):
    class Framed(Surface):
        @staticmethod
        def serves(call):
            return "get" not in kind or protos.http_rule(call["rpc"])[0] == "GET"

        def ask(self, call):
            try:
                [reply] = framed.call(self.server, kind, call["rpc"], **fields_of(call))
            except framed.Failed as failure:
                code, reason, message = failure.args
                assert code == ERRORS[reason][1]
                raise Refused(reason, message) from None
            return protos.to_contract(reply)

    return Framed


class Http(Surface):
    """Also validates each reply against the server's OpenAPI document."""

    @staticmethod
    def serves(call):
        return "environment_id" in call or "{" not in protos.http_rule(call["rpc"])[1]

    def send(self, verb, path, body):
        return self.server.http(verb, path, body)

    def ask(self, call):
        verb, template, body_field, _ = protos.http_rule(call["rpc"])
        query = fields_of(call)
        body = query.pop(body_field, None)
        path = template.format(environment_id=quote(query.pop("environment_id", ""), safe=""))
        reply = self.send(verb, f"{path}?{urlencode(query)}", body)
        assert reply.headers["Content-Type"] == "application/json"

        document = closed(self.server.get("/openapi.json"))
        responses = document["paths"][template][verb.lower()]["responses"]
        response = responses[str(reply.status) if reply.status < 300 else "default"]
        schema = response["content"]["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(
            reply.json
        )
        if reply.status < 300:
            assert reply.status == (201 if verb == "POST" else 200)
            return reply.json
        assert reply.status == ERRORS[reply.json["code"]][0]
        raise Refused(reply.json["code"], reply.json["message"])


class Mcp(Surface):
    TOOLS = {
        "GetReadModel": "environment",
        "ListAISessions": "ai_sessions",
        "GetOverview": "overview",
        "ListEvents": "events",
        "Wait": "wait",
    }

    @staticmethod
    def serves(call):
        return call["rpc"] in Mcp.TOOLS

    def ask(self, call):
        arguments = {key.removesuffix("_id"): value for key, value in fields_of(call).items()}
        reply = self.server.mcp(self.TOOLS[call["rpc"]], **arguments)
        if error := reply.json.get("error"):
            code = error["data"]["errorCode"]
            assert reply.status == {"UNAUTHENTICATED": 401, "FORBIDDEN": 403}.get(code, 200)
            assert error["code"] == (-32602 if code == "INVALID_ARGUMENT" else -32000)
            raise Refused(code, error["message"])
        result = reply.json["result"]
        assert [json.loads(part["text"]) for part in result["content"]] == [
            result["structuredContent"]
        ]
        return result["structuredContent"]


class Cli(Surface):
    """The CLI on the files themselves."""

    COMMANDS = {
        "GetReadModel": ["environment", "--json"],
        "GetListing": ["list", "--json"],
        "ListEvents": ["history", "--json"],
        "ListAISessions": ["activity", "ai-session", "status", "--json"],
        "ReportAISession": ["activity", "ai-session", "report"],
    }
    FLAGS = {
        "environment_id": "environment",
        "sessionId": "session",
        "exitCode": "exit-code",
        "exitReason": "exit-reason",
    }

    @staticmethod
    def serves(call):
        return call["rpc"] in Cli.COMMANDS

    def run(self, arguments):
        return self.server.home.cli(*arguments, *self.flags, check=False)

    def ask(self, call):
        fields = fields_of(call)
        fields |= fields.pop("report", {})
        arguments = list(self.COMMANDS[call["rpc"]])
        for key, value in fields.items():
            flag = "--" + self.FLAGS.get(key, key)
            arguments += [flag] if value is True else [] if value is None else [flag, value]
        result = self.run(arguments)
        if result.returncode != 0:
            assert (result.returncode, result.stdout) == (1, "")
            raise Refused(*result.stderr.splitlines()[-1].split(": ", 1))
        if call["rpc"] != "ReportAISession":
            return json.loads(result.stdout)
        # A report prints nothing, so its status is read back.
        assert result.stdout == ""
        target = {key: call[key] for key in ("tenant", "environment_id") if key in call}
        return self.ask({"rpc": "ListAISessions", "session": fields["sessionId"], **target})[0]


class RemoteCli(Cli):
    """The CLI, asking the server."""

    def run(self, arguments):
        env = {"ERUN_STATUS_TOKEN": self.server.token} if self.server.token else {}
        return self.server.home.cli(
            *arguments, "--server", self.server.grpc_address, env=env, check=False
        )


SURFACES = {"grpc": Grpc, "http": Http, "mcp": Mcp, "cli": Cli, "remote-cli": RemoteCli}

# These have gRPC's messages and errors, so a case that names `grpc` means them too.
LIKE_GRPC = {
    "grpc on the HTTP port": GrpcOnHttpPort,
    "connect json": framed_surface("json"),
    "connect binary": framed_surface("proto"),
    "connect get json": framed_surface("get json"),
    "connect get binary": framed_surface("get proto"),
    "grpc-web": framed_surface("grpc-web+proto"),
    "grpc-web text": framed_surface("grpc-web-text"),
}
