"""The protoc plugin fails the build on what it does not support."""

import subprocess

import pytest

from tests.harness import ROOT

HEAD = """
syntax = "proto3";
package p;
import "erun/json/v1/options.proto";
import "google/api/annotations.proto";
import "google/protobuf/duration.proto";
"""
SCOPE = 'option (erun.json.v1.method).scope = "s";'


def rpc(route='get: "/m"', scope=SCOPE, request="M", fields="string a = 1;"):
    return f"""message M {{ {fields} }}
    service S {{
      option (erun.json.v1.service).error = "p.M";
      rpc R({request}) returns (M) {{ option (google.api.http) = {{ {route} }}; {scope} }}
    }}"""


def generate(folder, body):
    (folder / "p.proto").write_text(HEAD + body)
    plugin = ROOT / "bazel-bin/proto/plugin/protoc-gen-erun-json"
    includes = [f"-I{path}" for path in (folder, ROOT / "proto", ROOT / ".tools/googleapis/protos")]
    command = [ROOT / ".tools/cxx/bin/protoc", *includes, f"--plugin={plugin}"]
    return subprocess.run(
        [*command, f"--erun-json_out={folder}", "p.proto"], capture_output=True, text=True
    )


def test_the_base_case_is_supported(tmp_path):
    assert generate(tmp_path, rpc()).returncode == 0
    assert (tmp_path / "p.openapi.json").exists()


@pytest.mark.parametrize(
    ("body", "place", "flaw"),
    [
        ("message M { oneof o { bool a = 1; } }", "p.M.a", "a oneof"),
        ("message M { bytes a = 1; }", "p.M.a", "this type"),
        ("message M { google.protobuf.Duration a = 1; }", "p.M.a", "this type"),
        ("message M { map<int32, bool> a = 1; }", "p.M.a", "a map whose keys"),
        ('message M { bool a = 1 [json_name = "<"]; }', "p.M.a", "a JSON name"),
        ("message M { M a = 1; }", "p.M", "a message that contains itself"),
        ("enum E { A = 0; B = 1; }", "p.E", "a value with no plain spelling"),
        (rpc(scope=""), "p.S.R", "an RPC with no scope"),
        (rpc(route=""), "p.S.R", "an RPC with no standard HTTP route"),
        (rpc(request="stream M"), "p.S.R", "client streaming"),
        (rpc(route='get: "/{a=x/*}"'), "p.S.R", "a path segment"),
        (rpc(route='post: "/m" body: "a"'), "p.S.R", "a body that is not a message"),
        (rpc(route='get: "/m" response_body: "b"'), "p.S.R", "a response_body"),
        (rpc(fields="repeated bool a = 1;"), "p.S.R", "a list or a message in the path or query"),
    ],
    ids=lambda value: value if "{" not in value else "",
)
def test_an_unsupported_construct_is_named(tmp_path, body, place, flaw):
    result = generate(tmp_path, body)
    assert result.returncode != 0 and f"{place}: not supported: {flaw}" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["p.proto"]
