"""Connect and gRPC-Web, written from their specifications, over HTTP/1.1."""

import base64
import json
import re
from urllib.parse import unquote, urlencode

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.rpc import code_pb2, error_details_pb2, status_pb2

from tests.harness import protos

PATH = "/erun.status.v1.StatusService/"
CONNECT_STATUS = {"invalid_argument": 400, "failed_precondition": 400, "unauthenticated": 401}
CONNECT_STATUS |= {"permission_denied": 403, "not_found": 404, "resource_exhausted": 429}
CONNECT_STATUS |= {"internal": 500, "unimplemented": 501, "deadline_exceeded": 504}


class Failed(Exception):
    """Its arguments are the gRPC code's name, our reason and the message."""


def frame(message, flags=0):
    return bytes([flags]) + len(message).to_bytes(4) + message


def frames(read):
    while prefix := read(5):
        yield prefix[0], read(int.from_bytes(prefix[1:]))


def unpadded(text):
    return base64.b64decode(text + "==")


def connect_error(error):
    [info] = (each["value"] for each in error["details"] if each["type"] == "google.rpc.ErrorInfo")
    reason = error_details_pb2.ErrorInfo.FromString(unpadded(info)).reason
    return Failed(error["code"].upper(), reason, error["message"])


def check_trailers(lines):
    trailers = dict(re.findall(r"(.*?): (.*)\r\n", lines.decode("ascii")))
    if trailers["grpc-status"] != "0":
        status = status_pb2.Status.FromString(unpadded(trailers["grpc-status-details-bin"]))
        assert status.code == int(trailers["grpc-status"])
        reason = error_details_pb2.ErrorInfo.FromString(status.details[0].value).reason
        raise Failed(code_pb2.Code.Name(status.code), reason, unquote(trailers["grpc-message"]))


def decoding(response):
    """Returns what reads so many bytes of a response that is in base64."""
    held = bytearray()

    def read(size):
        while len(held) < size and (group := response.read(4)):
            held.extend(base64.b64decode(group))
        taken = bytes(held[:size])
        del held[:size]
        return taken

    return read


def call(server, kind, rpc, headers=None, token=None, body=None, **fields):
    """Yields the messages of a call, or raises Failed. `kind` is the content type's second half,
    or `get proto` or `get json`."""
    method = protos.METHODS[rpc]
    request = protos.fill(GetMessageClass(method.input_type)(), fields)
    reply = GetMessageClass(method.output_type)
    is_json, is_text, is_unary = (
        "json" in kind,
        "text" in kind,
        not kind.startswith(("connect", "grpc")),
    )
    message = (
        json_format.MessageToJson(request).encode() if is_json else request.SerializeToString()
    )

    def parse(raw):
        return json_format.Parse(raw, reply()) if is_json else reply.FromString(raw)

    if kind.startswith("get"):
        query = {"connect": "v1", "encoding": (kind := kind[4:]), "message": message}
        if not is_json:
            query |= {"base64": 1, "message": base64.urlsafe_b64encode(message).rstrip(b"=")}
        response = server.open("GET", f"{PATH}{rpc}?{urlencode(query)}", None, headers, token)
    else:
        sent = (
            message if is_unary else base64.b64encode(frame(message)) if is_text else frame(message)
        )
        headers = {"Content-Type": f"application/{kind}"} | (headers or {})
        response = server.open("POST", PATH + rpc, body or sent, headers, token)
    with response:
        if is_unary and response.status != 200:
            assert response.headers["Content-Type"] == "application/json"
            error = json.load(response)
            assert response.status == CONNECT_STATUS[error["code"]]
            raise connect_error(error)
        assert (response.status, response.headers["Content-Type"]) == (200, f"application/{kind}")
        if is_unary:
            yield parse(response.read())
            return
        for flags, raw in frames(decoding(response) if is_text else response.read):
            if flags == 0x80:
                return check_trailers(raw)
            if flags == 2:
                raise connect_error(json.loads(raw)["error"])
            yield parse(raw)
        raise AssertionError("the response has no end")
