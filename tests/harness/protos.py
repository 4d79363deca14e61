"""The protos as a Python client has them, and what their JSON options mean."""

import atexit
import importlib
import shutil
import sys
import tempfile
from importlib import resources

from google.api import annotations_pb2
from grpc_tools import protoc

from tests.harness.home import ROOT


def _generate():
    out = tempfile.mkdtemp(prefix="erun-stubs-")
    atexit.register(shutil.rmtree, out)
    includes = [
        ROOT / "proto",
        ROOT / ".tools/googleapis",
        resources.files("grpc_tools") / "_proto",
    ]
    files = map(str, (ROOT / "proto/erun").rglob("*.proto"))
    assert (
        protoc.main(["protoc", *(f"-I{i}" for i in includes), f"--python_out={out}", *files]) == 0
    )
    sys.path.append(out)


_generate()
options = importlib.import_module("erun.json.v1.options_pb2")
service = importlib.import_module("erun.status.v1.service_pb2")
METHODS = service.DESCRIPTOR.services_by_name["StatusService"].methods_by_name


def scope(rpc):
    return METHODS[rpc].GetOptions().Extensions[options.method].scope


def http_rule(rpc):
    """Returns an RPC's verb, path template, body field and response field."""
    rule = METHODS[rpc].GetOptions().Extensions[annotations_pb2.http]
    verb = rule.WhichOneof("pattern")
    return verb.upper(), getattr(rule, verb), rule.body, rule.response_body


def _spelling(value):
    return value.GetOptions().Extensions[options.spelling]


def fill(message, values):
    """Sets a request from a dict in the contract's spelling. An unknown enum word becomes 99."""
    for key, value in values.items():
        field = message.DESCRIPTOR.fields_by_camelcase_name.get(key)
        field = field or message.DESCRIPTOR.fields_by_name[key]
        if field.message_type:
            fill(getattr(message, field.name), value)
        elif field.enum_type:
            numbers = {_spelling(v): v.number for v in field.enum_type.values}
            setattr(message, field.name, numbers.get(value, 99))
        elif value is not None:
            setattr(message, field.name, value)
    return message


def to_contract(message):
    """Spells a gRPC reply as the contract does, so that one expectation serves every surface."""
    if message.DESCRIPTOR.name == "Timestamp":
        return message.ToDatetime().strftime("%Y-%m-%dT%H:%M:%SZ")
    if message.DESCRIPTOR.name == "Duration":
        return message.ToNanoseconds()

    def spell(field, value):
        if field.message_type:
            return to_contract(value)
        return _spelling(field.enum_type.values_by_number[value]) if field.enum_type else value

    present = {field for field, _ in message.ListFields()}
    result = {}
    for field in message.DESCRIPTOR.fields:
        if field not in present and not field.GetOptions().Extensions[options.field].always:
            continue
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            item = field.message_type.fields_by_name["value"]
            result[field.json_name] = {key: spell(item, value[key]) for key in sorted(value)}
        elif field.is_repeated:
            result[field.json_name] = [spell(field, item) for item in value]
        else:
            result[field.json_name] = spell(field, value)
    return result
