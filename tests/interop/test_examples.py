"""Each language's example, and a client with no stubs, against the built server."""

import json
import os
import pwd
import subprocess
import sys

import pytest

from tests.harness import ROOT
from tests.harness.tokens import Issuer
from tests.interop.support import (
    TOOLS,
    Running,
    bound,
    check_example,
    furnish,
    report_every_state,
)

EXAMPLES = ROOT / "client/examples"
COMMANDS = {
    "go": [TOOLS / "example-go"],
    "cpp": [TOOLS / "example-cpp"],
    "python": [sys.executable, EXAMPLES / "python/status.py"],
    "typescript": [ROOT / ".tools/node/bin/node", EXAMPLES / "typescript/status.ts"],
}


@pytest.mark.parametrize("language", COMMANDS)
@pytest.mark.parametrize("port", ["grpc_address", "http_address"])
def test_an_example_reads_reports_and_watches(home, serve, port, language):
    home.add_environment("acme", "dev", "type: host\n")
    issuer = Issuer(home)
    server = serve(*bound(issuer), token=issuer.token())
    env = {"ERUN_STATUS_TOKEN": server.token, "PYTHONPATH": str(EXAMPLES / "python/gen")}
    with Running(*COMMANDS[language], getattr(server, port), env=env) as example:
        check_example(example, server)


def test_plain_go_structs_lose_nothing_of_real_replies(home, serve):
    furnish(home)
    server = serve()
    report_every_state(server)
    for name, path, holds in [
        ("EnvironmentReadModel", "environments/dev/read-model", b'"recommendedRecovery"'),
        ("EnvironmentReadModel", "environments/dev/read-model?preview=true", b'"leases"'),
        ("EnvironmentReadModel", "environments/cloud/read-model", b'"cloudContext"'),
        ("ListAISessions", "environments/dev/ai-sessions", b'"exitCode":0'),
        ("ListAISessions", "environments/dev/ai-sessions?session=new", b'"idle"'),
        ("ListAISessions", "environments/cloud/ai-sessions", b"[]"),
        ("ListResult", "list", b'"cloudProviders"'),
    ]:
        reply = server.http("GET", f"/v1/{path}").body
        assert holds in reply
        assert subprocess.check_output([TOOLS / "relay", name], input=reply) == reply


@pytest.mark.parametrize("reply", [{"sessionId": "a", "extra": 1}, {"exitCode": "0"}])
def test_plain_go_structs_refuse_what_the_contract_lacks(reply):
    command = [TOOLS / "relay", "AISessionStatus"]
    assert subprocess.run(command, input=json.dumps(reply).encode()).returncode == 1


def test_both_ports_work_through_an_ssh_forward(home, serve):
    home.add_environment("acme", "dev", "type: host\n")
    server = serve()
    openssh, key = ROOT / ".tools/ssh/bin", home.path / "key"
    subprocess.check_call([openssh / "ssh-keygen", "-q", "-ted25519", "-N", "", "-f", key])
    settings = f"HostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\n"
    sshd = f"{openssh}/sshd -i -e -f {home.write('sshd_config', settings)}"
    user = pwd.getpwuid(os.geteuid()).pw_name
    if user == "root":  # Root's sshd needs an account and a folder of its own.
        user, sshd = "nobody", f"unshare --user --map-user=nobody --map-group=65534 {sshd}"
    # ssh cannot pick a free local port. The server's own are free on another loopback address.
    ports = [address.split(":")[1] for address in (server.grpc_address, server.http_address)]
    options = {
        "ProxyCommand": sshd,
        "IdentityFile": key,
        "IdentityAgent": "none",
        "BatchMode": "yes",
        "StrictHostKeyChecking": "no",
        "UserKnownHostsFile": home.path / "known_hosts",
        "ExitOnForwardFailure": "yes",
        "PermitLocalCommand": "yes",
        "LocalCommand": "echo forwarding",
    }
    arguments = [f"-o{name}={value}" for name, value in options.items()]
    arguments += [f"-L127.0.0.2:{port}:127.0.0.1:{port}" for port in ports]
    with Running(openssh / "ssh", "-NF/dev/null", *arguments, f"{user}@localhost") as ssh:
        ssh.skip_to("forwarding")
        server.http_address = f"127.0.0.2:{ports[1]}"
        with Running(*COMMANDS["go"], f"127.0.0.2:{ports[0]}") as example:
            check_example(example, server)
        assert server.get("/v1/overview", headers={"Host": "localhost:8080"})["environments"]
