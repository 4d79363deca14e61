"""Real helm and kubectl, against a real API server on loopback."""

import contextlib
import gzip
import json
import shlex
from base64 import b64decode, b64encode

import pytest

from tests.edge.support import explanation, model, signals
from tests.harness import wait_for
from tests.harness.cluster import Cluster
from tests.harness.home import Home

# With no controllers it never becomes ready, so `--wait` never ends.
DEPLOYMENT = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme-devops}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers:
        - {name: erun-devops, image: none, env: [{name: ANTHROPIC_BASE_URL, value: x}]}
"""


def mark_uninstalling(cluster, secret, where):
    stored = cluster.run("kubectl", "get", "secret", secret, where, "-ojsonpath={.data.release}")
    release = json.loads(gzip.decompress(b64decode(b64decode(stored))))
    release["info"]["status"] = "uninstalling"
    text = b64encode(gzip.compress(json.dumps(release).encode())).decode()
    patch = {
        "metadata": {"labels": {"status": "uninstalling"}},
        "stringData": {"release": text},
    }
    cluster.run("kubectl", "patch", "secret", secret, where, "-p", json.dumps(patch))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Cluster(Home(tmp_path_factory.mktemp("cluster")), stack)


@pytest.fixture
def home(cluster):
    return cluster.home


def test_a_service_account_s_token_signs_in(home, cluster, serve):
    home.add_environment("acme", "dev")
    tokens = {}
    for namespace, name in [("acme", "status"), ("acme", "other"), ("globex", "status")]:
        cluster.run("kubectl", "create", "namespace", namespace, check=False)
        cluster.run("kubectl", "create", "serviceaccount", name, "-n", namespace)
        mint = ("kubectl", "create", "token", name, "-n", namespace)
        tokens[namespace, name] = cluster.run(*mint, "--audience=erun-status").strip()
    for_the_api = cluster.run("kubectl", "create", "token", "status", "-n", "acme").strip()
    flags = [
        *("--tenant=acme", "--environment=dev", f"--trusted-issuer={cluster.url}"),
        *("--audience=erun-status", "--tenant-claim=/kubernetes.io/namespace"),
        "--grant=/kubernetes.io/serviceaccount/name:status=erun:read",
    ]

    def status(server, token):
        return server.http("GET", "/v1/overview", token=token).status

    # A cluster shows its keys only to its own accounts.
    stranger = serve(*flags, env={"SSL_CERT_FILE": str(cluster.certificate)})
    assert status(stranger, tokens["acme", "status"]) == 500
    assert "--issuer-keys or --issuer-account" in stranger.log

    home.write("jwks.json", cluster.run("kubectl", "get", "--raw=/openid/v1/jwks"))
    home.write("account/token", for_the_api)
    home.write("account/ca.crt", cluster.certificate.read_text())
    for keys in (
        f"--issuer-keys={cluster.url}=jwks.json",
        f"--issuer-account={cluster.url}=account",
    ):
        server = serve(*flags, keys)
        answers = [status(server, token) for token in (*tokens.values(), for_the_api)]
        assert answers == [200, 403, 401, 401], server.log


def test_a_release_through_its_states(home, cluster, serve):
    home.write("chart/Chart.yaml", "apiVersion: v2\nname: acme\nversion: 1.0.0\n")
    home.write("chart/templates/deployment.yaml", DEPLOYMENT)
    home.write("chart/templates/NOTES.txt", "STATUS: pending-upgrade\nrelease: not found\n")
    home.write(
        home.config / "config.yaml",
        "defaulttenant: acme\nopenrouter: {baseurl: 'https://gateway.test'}\n",
    )
    server = serve("--diagnosis-max-age=0s", "--diagnosis-timeout=50s")

    def read(context="admin", server=server):
        home.add_environment("acme", "dev", f"type: runtime\nkubernetescontext: {context}\n")
        got = model(server)
        deploy = got["health"]["deploy"]
        action = got["health"].get("recommendedRecovery", {}).get("action")
        verdict = got["state"], action, bool(deploy["HelmReadError"]), deploy["ClusterUnreachable"]
        return verdict, deploy

    verdict, deploy = read()
    assert verdict == ("running", None, False, False)
    assert deploy["HelmStatus"] == "Error: release: not found"
    assert "not found" in deploy["AgentCredentials"]["readError"]

    def follow_advice():
        command = model(server)["health"]["recommendedRecovery"]["reason"].split("`")[1]
        cluster.run(*shlex.split(command))
        return read()[0]

    where = "--namespace=acme-dev"
    install = ("helm", "upgrade", "--install", "acme-devops", "./chart", where)
    cluster.run(*install, "--create-namespace", "--wait", "--timeout=1s", check=False)
    assert read()[0] == ("deploy-failed", "redeploy", False, False)

    cluster.run(*install)
    cluster.run("kubectl", "run", "worker", "--image=none", where)
    verdict, deploy = read()
    assert verdict == ("running", None, False, False)
    assert "STATUS: deployed" in deploy["HelmStatus"] and "worker" in deploy["Pods"]
    assert deploy["AgentCredentials"]["state"] == "configured"

    upgrade = ("helm", "upgrade", "acme-devops", "./chart", where, "--wait")
    cluster.run(*upgrade, "--timeout=1s", check=False)
    assert read()[0] == ("deploy-failed", "rollback", False, False)
    explained = explanation(server, query="")
    assert (explained["rule"], signals(explained)["deploy"]["value"]) == (2, "needs-recovery")
    assert "roll it back" in explained["advice"]
    assert follow_advice() == ("running", None, False, False)

    waiting = cluster.start(*upgrade, "--timeout=10m")
    wait_for(lambda: cluster.run("kubectl", "get", "secrets", where, "-oname", "-lversion=5"))
    waiting.kill()
    assert read()[0] == ("deploy-failed", "clear_pending_helm", False, False)
    assert follow_advice() == ("running", None, False, False)

    # The record that helm leaves when it is killed while it uninstalls.
    uninstall = ("helm", "uninstall", "acme-devops", where)
    mark_uninstalling(cluster, "sh.helm.release.v1.acme-devops.v4", where)
    verdict, deploy = read()
    assert verdict == ("deploy-failed", "clear_pending_helm", False, False), deploy
    assert "STATUS: uninstalling" in deploy["HelmStatus"]

    assert follow_advice() == ("running", None, False, False)

    cluster.run(*install)
    cluster.run(*uninstall, "--keep-history")
    verdict, deploy = read()
    assert verdict == ("running", None, False, False)
    assert "STATUS: uninstalled" in deploy["HelmStatus"]
    assert signals(explanation(server, query=""))["deploy"]["value"] == "not-installed"

    verdict, deploy = read("forbidden")
    assert verdict == ("running", None, True, False)
    assert deploy["HelmReadError"].startswith("observe: not authorized to read helm release")

    verdict, deploy = read("down")
    assert verdict == ("running", None, True, True)
    assert "connection refused" in deploy["HelmReadError"] and deploy["Pods"] == ""

    verdict, deploy = read("hung", serve("--diagnosis-timeout=1s"))
    assert verdict == ("running", None, True, True)
    assert deploy["HelmReadError"].endswith("no answer within 1s")

    # The kubeconfig's current context would have found the release.
    verdict, deploy = read('""')
    assert verdict == ("running", None, True, True)
    assert "kubernetes context is not configured" in deploy["HelmReadError"]
