"""The helm chart's values. ./dev test-image installs it, and runs what it renders."""

import json
import subprocess

import pytest
import yaml

from tests.deploy.support import CHART
from tests.harness import VERSION
from tests.hosted.support import documented


@pytest.fixture
def helm(home):
    """Runs a command of helm on the chart, with the values in the manual."""
    home.use("helm")
    values = home.write("values.yaml", documented("kubernetes.md", "yaml", "trustedIssuers"))

    def run(verb, *flags):
        command = ["helm", verb, CHART, "--values", values, *flags]
        return subprocess.run(command, env=home.env, capture_output=True, text=True)

    return run


def objects(result):
    assert result.returncode == 0, result.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(result.stdout)}


def test_it_passes_lint(helm):
    result = helm("lint", "--strict", "--set=alerts.enabled=true,serviceMonitor.enabled=true")
    assert result.returncode == 0, result.stdout


def test_it_runs_this_version_and_holds_no_secret(helm):
    rendered = objects(helm("template"))
    assert set(rendered) == {
        *("Deployment", "Ingress", "Job", "PodDisruptionBudget", "Service", "ServiceAccount")
    }
    for kind in ("Deployment", "Job"):
        (container,) = rendered[kind]["spec"]["template"]["spec"]["containers"]
        assert container["image"] == f"registry.example.com/erun-status:{VERSION}"


@pytest.mark.parametrize(
    ("slip", "key"),
    [
        ("replica=3", "replica"),
        ("replicas=two", "replicas"),
        ("database.url=postgresql://db", "url"),
        ("database.secret=", "secret"),
        ("database.secret=null", "secret"),
        ("image.repository=null", "repository"),
        ("auth.trustedIssuers=null", "trustedIssuers"),
        ("auth.audiences=erun-status", "audiences"),
        ("ingress.http.hosts=a.test", "hosts"),
        ("logFormat=JSON", "logFormat"),
        ("serviceMonitor.enabled=true,tls.secret=tls", "serviceMonitor.serverName"),
    ],
)
def test_a_slip_names_its_key(helm, slip, key):
    result = helm("template", "--set", slip)
    assert result.returncode == 1 and key in result.stderr


def test_text_stays_text(helm):
    grant = 'groups:a: "b" #c\n$(HOME) {{ .Values }}=erun:read'
    rendered = objects(helm("template", "--set-json", f"auth.grants={json.dumps([grant])}"))
    (container,) = rendered["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert f"--grant={grant.replace('$', '$$')}" in container["args"]
