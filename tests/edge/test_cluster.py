"""Real helm and kubectl, against a real API server on loopback."""

import contextlib
import socket
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.edge.support import explanation, model, signals
from tests.harness import wait_for
from tests.harness.certificates import make_certificate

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


class Cluster:
    """Its contexts are `admin`, `forbidden`, `down` (a closed port) and `hung` (a silent one)."""

    def __init__(self, home, stack):
        self.home, self.stack = home, stack
        home.use("helm", "kubectl", "etcd", "kube-apiserver")
        down, hung, *spare = (stack.enter_context(socket.socket()) for _ in range(5))
        for each in (down, hung, *spare):
            each.bind(("127.0.0.1", 0))
        hung.listen()
        client, peer, api = (each.getsockname()[1] for each in spare)
        for each in spare:
            each.close()
        certificate = self._start_servers(client, peer, api)
        ports = {"admin": api, "forbidden": api}
        ports |= {"down": down.getsockname()[1], "hung": hung.getsockname()[1]}
        self._write_kubeconfig(certificate, ports)
        wait_for(lambda: self.run("kubectl", "get", "--raw=/readyz", check=False) == "ok", 300)

    def _start_servers(self, client, peer, api):
        home = self.home
        client, peer = (f"http://127.0.0.1:{port}" for port in (client, peer))
        self.start(
            "etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        certificate, key = make_certificate(home)
        accounts = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        home.write("accounts.key", accounts)
        home.write("tokens.csv", "admin,admin,1,system:masters\nforbidden,nobody,2\n")
        self.start(
            "kube-apiserver",
            f"--etcd-servers={client}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={api}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            "--endpoint-reconciler-type=none",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
            f"--service-account-issuer=https://127.0.0.1:{api}",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
        return certificate

    def _write_kubeconfig(self, certificate, ports):
        config = {"current-context": "admin", "clusters": [], "users": [], "contexts": []}
        for name, port in ports.items():
            cluster = {
                "server": f"https://127.0.0.1:{port}",
                "certificate-authority": str(certificate),
            }
            config["clusters"].append({"name": name, "cluster": cluster})
            config["users"].append({"name": name, "user": {"token": name}})
            config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
        self.home.write("kubeconfig", config).chmod(0o600)

    def start(self, program, *arguments):
        with open(self.home.path / f"{program}.log", "w") as log:
            process = subprocess.Popen(
                [program, *arguments], env=self.home.env, cwd=self.home.path, stdout=log, stderr=log
            )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def run(self, *command, check=True):
        result = subprocess.run(
            command, env=self.home.env, cwd=self.home.path, capture_output=True, text=True
        )
        assert not check or result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture
def cluster(home):
    with contextlib.ExitStack() as stack:
        yield Cluster(home, stack)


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

    where = "--namespace=acme-dev"
    cluster.run("helm", "install", "acme-devops", "./chart", where, "--create-namespace")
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

    waiting = cluster.start(*upgrade, "--timeout=10m")
    wait_for(lambda: cluster.run("kubectl", "get", "secrets", where, "-oname", "-lversion=3"))
    waiting.kill()
    assert read()[0] == ("deploy-failed", "clear_pending_helm", False, False)

    verdict, deploy = read("forbidden")
    assert verdict == ("running", None, True, False)
    assert deploy["HelmReadError"].startswith("observe: not authorized to read helm release")

    verdict, deploy = read("down")
    assert verdict == ("running", None, True, True)
    assert "connection refused" in deploy["HelmReadError"] and deploy["Pods"] == ""

    verdict, deploy = read("hung", serve("--diagnosis-timeout=1s"))
    assert verdict == ("running", None, True, True)
    assert deploy["HelmReadError"].endswith("no answer within 1s")

    # The kubeconfig's current context would have found the pending release.
    verdict, deploy = read('""')
    assert verdict == ("running", None, True, True)
    assert "kubernetes context is not configured" in deploy["HelmReadError"]
