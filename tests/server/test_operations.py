"""What an operator relies on: certificates that change, variables, the log and the version."""

import datetime
import json
import re
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.harness import ROOT, VERSION, wait_for
from tests.harness.certificates import make_certificate


class Secret:
    """A folder that changes as a mounted Secret does: its files lead through one link."""

    def __init__(self, home):
        self.home, self.folder, self.versions = home, home.path / "secret", 0
        self.folder.mkdir()
        for name in ("tls.crt", "tls.key"):
            (self.folder / name).symlink_to(f"..data/{name}")
        self.flags = [f"--tls-cert={self.folder}/tls.crt", f"--tls-key={self.folder}/tls.key"]

    def hold(self, certificate, key):
        self.versions += 1
        for name, content in [("tls.crt", certificate), ("tls.key", key)]:
            if content is not None:
                self.home.write(self.folder / f"..{self.versions}" / name, content)
        (self.folder / "..new").symlink_to(f"..{self.versions}")
        (self.folder / "..new").replace(self.folder / "..data")


def pair(home, name):
    return tuple(map(Path.read_text, make_certificate(home, name)))


def shown(server):
    """Returns the certificates that the two listeners show to a new connection."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2", "http/1.1"])
    found = set()
    for address in (server.grpc_address, server.http_address):
        with context.wrap_socket(socket.create_connection(address.split(":"), 60)) as connection:
            found.add(ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True)))
    return found


def test_both_listeners_follow_their_certificate_and_outlast_a_bad_one(home, serve):
    secret, (old, new, last) = Secret(home), (pair(home, name) for name in ("old", "new", "last"))
    secret.hold(*old)
    server = serve(*secret.flags, ca=home.path / "old.crt")
    lines, stream = server.watch(), server.grpc("Watch")
    assert next(lines)["result"]["reset"] and next(stream).reset

    secret.hold(*new)
    wait_for(lambda: shown(server) == {new[0]})
    home.cli("activity", "ai-session", "report", "--session=s", "--event=notify")
    assert any("sessions" in line["result"] for line in lines)
    assert any(update.sessions for update in stream)

    for bad, cause in [
        ((last[0], old[1]), "mismatch"),
        ((last[0][:200], last[1]), "--tls-cert"),
        ((last[0] + old[0][:200], last[1]), "--tls-cert"),
        ((last[0], ""), "--tls-key"),
        ((last[0], None), "tls.key"),
    ]:
        before = len(server.log)
        secret.hold(*bad)
        server.process.send_signal(signal.SIGHUP)
        line = f"keeping the old TLS certificate: .*{cause}"
        wait_for(lambda line=line, before=before: re.search(line, server.log[before:]))
        assert shown(server) == {new[0]}

    secret.hold(*last)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: shown(server) == {last[0]})


def test_sighup_does_not_stop_a_server_that_has_no_certificate(serve):
    server = serve()
    server.process.send_signal(signal.SIGHUP)
    assert server.http("GET", "/healthz").status == 204


def test_flags_come_from_variables_and_outrank_them(home, serve):
    variables = {
        "ERUN_STATUS_ALLOW_ORIGIN": "https://a.test, https://b.test\n",
        "ERUN_STATUS_ALLOW_UNAUTHENTICATED": "true",
        "ERUN_STATUS_HTTP_LISTEN": "not an address",
        "ERUN_STATUS_KEEP_EVENTS": "",
    }

    def answers(server):
        headers = [{"Origin": f"https://{name}.test"} for name in "abc"] + [{"Host": "d.test"}]
        return [server.http("GET", "/v1/overview", headers=each).status for each in headers]

    assert answers(serve(env=variables)) == [200, 200, 403, 200]
    variables["ERUN_STATUS_ALLOW_UNAUTHENTICATED"] = "false"
    assert answers(serve("--allow-origin=https://c.test", env=variables)) == [403, 403, 200, 403]


@pytest.mark.parametrize(
    "variable", ["KEEP_EVENTS", "LOG_FORMAT", "REFRESH_CLOUD", "NO_INOTIFY", "TENANT_QUOTA"]
)
def test_a_bad_variable_is_named(home, variable):
    result = home.run("erun-statusd", check=False, env={f"ERUN_STATUS_{variable}": "perhaps"})
    assert result.returncode == 2 and f"ERUN_STATUS_{variable}" in result.stderr


def test_each_line_of_a_json_log_is_an_object(home, serve):
    home.add_environment("acme", 'd"e\nv', "type: [")
    server = serve("--log-format=json")
    server.get("/v1/list")
    server.stop()
    failed = home.run("erun-statusd", "--log-format=json", "--http-listen=1", check=False)
    lines = [json.loads(line) for line in (server.log + failed.stderr).splitlines()]
    assert {line["level"] for line in lines} == {"info", "warning", "error"}
    assert all(datetime.datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    assert "is not HOST:PORT" in lines[-1]["message"]


@pytest.mark.parametrize("program", ["erun-statusd", "erun-status", "erun-status-hook"])
def test_the_version_names_the_commit(home, program):
    head = subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True)
    said = home.run(program, "--version").stdout
    named = re.fullmatch(rf"{program} {VERSION} \(commit (\w{{7,}})(-dirty)?\)\n", said)
    assert named and head.startswith(named[1]), said
