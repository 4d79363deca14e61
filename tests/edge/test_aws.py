"""The real aws CLI against moto. Both run in a network namespace that has only loopback."""

import subprocess
from pathlib import Path

import pytest

from tests.edge.support import explanation, model, preview, replace_in, signals, stamp
from tests.harness import ROOT

TOOLS = ROOT / ".tools/aws/bin"
PORT = 5000


@pytest.fixture
def aws(home):
    """Puts `aws` in the home, with the profile `acme`, and returns a way to run it."""
    home.write(
        ".aws/config",
        f"[profile acme]\nregion = eu-west-2\nendpoint_url = http://127.0.0.1:{PORT}\n"
        "aws_access_key_id = dummy\naws_secret_access_key = dummy\n",
    )
    program = Path(__file__).with_name("moto_server.py")
    with subprocess.Popen(
        ["unshare", "--map-root-user", "--net", TOOLS / "python", program, str(PORT)],
        env=home.env | {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as moto:
        assert moto.stdout.readline() == "ready\n"
        enter = f"nsenter --target {moto.pid} --user --net --preserve-credentials"
        script = home.script("aws", f"exec {enter} '{TOOLS}/aws' \"$@\"")

        def run(arguments):
            command = [script, "ec2", *arguments.split(), "--profile=acme", "--output=text"]
            return subprocess.check_output(command, env=home.env, text=True).strip()

        yield run


def test_an_instance_through_its_states(home, aws, serve):
    home.copy_sample()
    instance = aws(
        "run-instances --image-id ami-12345678 --disable-api-stop --query Instances[0].InstanceId"
    )
    replace_in(home.config / "config.yaml", r"i-0123\w+", instance)
    flags = ("--refresh-cloud", "--diagnosis-timeout=50s", "--diagnosis-max-age=1h")
    server = serve(*flags)

    assert preview(server, "cloud")["state"] == "unknown"
    got = model(server, "cloud")
    assert got["state"] == "idle" and got["environment"]["isActive"]
    live = {"status": "running", "stopProtection": True, "stopProtectionKnown": True}
    assert got["cloudContext"].items() >= live.items()

    lease = {"id": "build", "name": "build", "expiresAt": stamp(hours=1)}
    home.write(home.activity / "acme/cloud/leases/build.json", lease)
    got = preview(server, "cloud")
    assert (got["state"], got["idle"]["stopBlockedReason"]) == ("running", "lease: held by build")
    assert server.get("/v1/list")["cloudProviders"][0]["status"] == "active"

    aws(f"modify-instance-attribute --instance-id {instance} --no-disable-api-stop")
    aws(f"stop-instances --instance-ids {instance}")
    server = serve(*flags)
    got = model(server, "cloud")
    assert got["state"] == "stopped" and "stopProtection" not in got["cloudContext"]

    replace_in(home.config / "config.yaml", "profile: acme", "profile: gone")
    explained = explanation(server, "cloud", "")
    assert (explained["state"], explained["rule"]) == ("unknown", 1)
    assert "(gone) could not be found" in signals(explained)["power"]["detail"]


def test_a_failed_check_blames_only_refused_credentials(home, aws, serve):
    keys = "aws_access_key_id = dummy\naws_secret_access_key = dummy\n"
    usual = "region = eu-west-2\nmax_attempts = 1"
    refusing = f"endpoint_url = http://127.0.0.1:{PORT + 1}"
    cases = {
        "expired": (f"{keys}{refusing}/ExpiredToken", "expired", "ExpiredToken"),
        "no-keys": (refusing, "not_configured", "Unable to locate credentials"),
        "throttled": (f"{keys}{refusing}/Throttling", "unknown", "Throttling"),
        "tls": (f"{keys}endpoint_url = https://127.0.0.1:{PORT}", "unknown", "SSL"),
    }
    profiles = [f"[profile {n}]\n{usual}\n{case[0]}\n" for n, case in cases.items()]
    home.write(".aws/config", "".join(profiles))
    providers = [{"alias": name, "provider": "aws", "profile": name} for name in cases]
    home.write(home.config / "config.yaml", {"cloudproviders": providers})
    listed = serve("--refresh-cloud", "--diagnosis-timeout=50s").get("/v1/list")["cloudProviders"]
    for provider, (_, status, cause) in zip(listed, cases.values(), strict=True):
        assert (provider["status"], cause in provider["message"]) == (status, True), provider[
            "message"
        ]
