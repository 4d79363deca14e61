"""A real Kubernetes API server on loopback, with no kubelet and no controllers."""

import socket
import subprocess

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.harness.certificates import make_certificate
from tests.harness.home import wait_for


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
        self.url, self.certificate = f"https://127.0.0.1:{api}", certificate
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

    def run(self, *command, check=True, **options):
        result = subprocess.run(
            command,
            env=self.home.env,
            cwd=self.home.path,
            capture_output=True,
            text=True,
            **options,
        )
        assert not check or result.returncode == 0, result.stderr
        return result.stdout
