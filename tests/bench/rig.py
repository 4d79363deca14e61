"""Servers on one core, load on another, and the rows that come of them."""

import json
import os
import re
import statistics
import subprocess
from pathlib import Path

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

from tests.harness import TESTDATA, Home, Server  # noqa: E402

*_, SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))
PINNED = ["taskset", "--cpu-list", str(SERVER_CORE)]
ROUNDS, SECONDS, CONNECTIONS = 5, 2, 32


class Rig:
    """A home with erun's sample files, and the programs that run on it until the part ends."""

    def __init__(self, folder, stack):
        self.folder, self.stack = Path(folder), stack
        self.home = Home(self.folder / "home").copy_sample()
        self.helm_runs = self.home.write("helm-runs", "")
        outputs = TESTDATA / "helm-outputs"
        status = outputs / "helm4/deployed.text.stdout"
        # As long as the real one takes.
        self.home.script("helm", f"echo >>{self.helm_runs}; sleep 0.2; cat {status}")
        self.home.script("kubectl", f"cat {outputs}/kubectl/pods.text.stdout")

    def serve(self, *flags, home=None, **options):
        server = Server(home or self.home, *flags, launcher=PINNED, **options)
        self.stack.callback(server.stop)
        return server

    def start(self, *command, stdin=None):
        process = subprocess.Popen([*PINNED, *command], stdin=stdin, stdout=subprocess.PIPE)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def listening(self, *command, stdin=None):
        """Starts a peer, and returns its addresses by name."""
        line = self.start(*command, stdin=stdin).stdout.readline().decode()
        return dict(re.findall(r"(\w+)=(\S+)", line))

    def wrk(self, url, token=None, bodies=(), connections=CONNECTIONS):
        """Returns a function that gives requests a second. It POSTs `bodies` in turn, if any."""
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout=10s", url]
        if token:
            command += ["-H", f"Authorization: Bearer {token}"]
        if bodies:
            quoted = ", ".join(f"[[{json.dumps(body)}]]" for body in bodies)
            script = f"""local bodies, n = {{{quoted}}}, 0
            function request()
              n = n % #bodies + 1
              return wrk.format("POST", nil, nil, bodies[n])
            end"""
            command += ["-s", self.home.write(f"{hash(script)}.lua", script)]

        def measure():
            text = output(*command)
            assert "Non-2xx" not in text and "Socket errors" not in text, text
            return number(r"Requests/sec:\s+(\S+)", text)

        return measure

    def h2load(self, address, rpc, request, *flags):
        """Returns the command that sends one gRPC request over and over."""
        message = request.SerializeToString()
        body = self.home.write(f"{rpc}.grpc", b"\0" + len(message).to_bytes(4) + message)
        headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
        url = f"http://{address}/erun.status.v1.StatusService/{rpc}"
        libraries = f"LD_LIBRARY_PATH={os.environ.get('H2LOAD_LIBRARIES', '')}"
        return ["env", libraries, "h2load", "-d", body, *headers, *flags, url]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout.decode()


def number(pattern, text):
    return float(re.search(pattern, text)[1])


def medians(contenders):
    """Measures each in turn, round after round, so that all meet the same noise."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in contenders}


def megabytes(server, key="VmRSS"):
    return number(rf"{key}:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text()) / 1e3


def verdict(target, met):
    return f"{target}: {'met' if met else '**missed**'}"


def rate_row(work, ours, peer, theirs, least=None):
    """A row for two rates, where ours should be at least `least` times theirs."""
    target = verdict(f"{least}x", ours / theirs >= least) if least else ""
    return work, f"{ours:,.0f}/s", f"{peer}: {theirs:,.0f}/s", f"{ours / theirs:.2f}x", target


def bound_row(work, value, unit, most):
    return work, f"{value:.1f} {unit}", "", "", verdict(f"under {most} {unit}", value < most)
