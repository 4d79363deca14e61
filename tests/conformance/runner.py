"""Runs the cases in cases/*.yaml on a surface.

A case has a `name`, and:
  sample:   true to start from the files that erun wrote
  env:      more YAML for acme/dev, a local agent that is the default environment
  files:    more files, by path under the home; `NOW-60` in one is a time, and null removes it
  helm:     a recorded helm output to replay, such as `failed`; the default is `deployed`
  power:    what `aws` says of the instance
  flags:    for the server and the local CLI
  scope:    turns authentication on, and gives the caller a token with this scope; null for none
  reports:  events to report first, through the same surface where it can
  call:     `rpc` and its request's fields
  except:   surfaces to which the case does not apply; `only` is the reverse
and expects, of the reply or of its part at `at`:
  equals:   all of it, key order included
  has:      values by dotted path; a string that starts with ~ is a regular expression
  lacks:    dotted paths, or
  error:    a code (`mcp_error` where MCP's differs), with `message` somewhere in its text
"""

import datetime
import json
import re
import time
from pathlib import Path

import jwt
import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.conformance.surfaces import Http, Refused
from tests.harness import TESTDATA, protos

CASES = [
    case
    for path in sorted(Path(__file__).with_name("cases").glob("*.yaml"))
    for case in yaml.safe_load(path.read_text())
]
KEYS = set(re.findall(r"^  (\w+):", __doc__, re.M)) | {"name", "only", "at", "mcp_error", "message"}
MISSING = object()
SECRET = "SAMPLE-ADMIN-TOKEN-NEVER-SERVED"


def applies(case, name, surface):
    return (
        surface.serves(case["call"])
        and name in case.get("only", [name])
        and name not in case.get("except", [])
        and not (name == "cli" and "scope" in case)
    )


def _with_times(text):
    def spell(match):
        offset = datetime.timedelta(seconds=int(match[1]))
        return (datetime.datetime.now(datetime.UTC) + offset).isoformat()

    return re.sub(r"NOW([+-]\d+)", spell, text)


def prepare(case, home):
    if case.get("sample"):
        home.copy_sample()
    else:
        base = {"type": "local-agent", "localrepopath": str(home.path), "kubernetescontext": "kind"}
        home.add_environment("acme", "dev", yaml.safe_dump(base | case.get("env", {})))
    for path, content in case.get("files", {}).items():
        if content is None:
            (home.path / path).unlink()
        else:
            home.write(
                path, _with_times(content if isinstance(content, str) else json.dumps(content))
            )

    (helm,) = (TESTDATA / "helm-outputs/helm4").glob(f"{case.get('helm', 'deployed')}.text.*")
    home.script("helm", f"cat '{helm}'" + (" >&2; exit 1" if helm.suffix == ".stderr" else ""))
    home.script("kubectl", f"cat '{TESTDATA}/helm-outputs/kubectl/pods.text.stdout'")
    if "power" in case:
        home.script(
            "aws",
            f'case "$2" in describe-instances) echo i-0123456789abcdef0 {case["power"]};;'
            " *) echo True;; esac",
        )


def _authenticate(case, home):
    """Returns the server's flags and the caller's token."""
    if "scope" not in case:
        return [], None
    key = Ed25519PrivateKey.generate()
    pem = key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    issuer = f"file://{home.write('issuer.pub', pem)}"
    claims = {"iss": issuer, "sub": "me", "exp": int(time.time()) + 3600, "scope": case["scope"]}
    token = case["scope"] and jwt.encode(claims, key, "EdDSA")
    return ["--trusted-issuer", issuer, "--tenant=acme", "--environment=dev"], token


def _at(value, path):
    for key in path.split(".") if path else []:
        if isinstance(value, list):
            value = dict(enumerate(value)).get(int(key), MISSING)
        else:
            value = value.get(key, MISSING)
        if value is MISSING:
            break
    return value


def _check(actual, expected, where):
    if isinstance(expected, str) and expected.startswith("~"):
        assert re.search(expected[1:], json.dumps(actual) if type(actual) is int else actual), where
    elif isinstance(expected, dict):
        assert list(actual) == list(expected), where
        for key, value in expected.items():
            _check(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            _check(*pair, f"{where}.{index}")
    else:
        assert (type(actual), actual) == (type(expected), expected), where


def _verify(case, reply):
    assert SECRET not in json.dumps(reply)
    # HTTP and the CLI give a part of the reply that gRPC and MCP give whole.
    response_field = protos.http_rule(case["call"]["rpc"])[3]
    if isinstance(reply, list):
        reply = {response_field: reply}
    reply = _at(reply, case.get("at"))
    assert case.keys() & {"equals", "has", "lacks"}
    if "equals" in case:
        _check(reply, case["equals"], "reply")
    for path, expected in case.get("has", {}).items():
        assert _at(reply, path) is not MISSING, f"no {path} in {reply}"
        _check(_at(reply, path), expected, path)
    for path in case.get("lacks", []):
        assert _at(reply, path.rpartition(".")[0]) is not MISSING, f"no parent of {path}"
        assert _at(reply, path) is MISSING, path


def report(case, surface):
    for event in case.get("reports", []):
        call = {
            "rpc": "ReportAISession",
            "tenant": "acme",
            "environment_id": "dev",
            "report": event,
        }
        (surface if surface.serves(call) else Http(surface.server, surface.flags)).ask(call)


def check(case, name, surface):
    if "error" not in case:
        return _verify(case, surface.ask(case["call"]))
    with pytest.raises(Refused) as refusal:
        surface.ask(case["call"])
    assert refusal.value.code == case.get(f"{name}_error", case["error"])
    assert case.get("message", "") in refusal.value.message
    assert SECRET not in refusal.value.message


def run(case, name, surface_type, home, serve):
    assert case.keys() <= KEYS
    prepare(case, home)
    flags = case.get("flags", [])
    auth_flags, token = _authenticate(case, home)
    server = serve(*flags, *auth_flags, token=token)
    surface = surface_type(server, flags)
    try:
        report(case, surface)
        check(case, name, surface)
    finally:
        surface.close()
