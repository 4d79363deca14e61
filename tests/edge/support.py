"""What the edge's tests share."""

import datetime
import re


def model(server, name="dev", query=""):
    return server.get(f"/v1/environments/{name}/read-model{query}")


def preview(server, name="dev"):
    return model(server, name, "?preview=true")


def explanation(server, name="dev", query="?preview=true"):
    return server.get(f"/v1/environments/{name}/explanation{query}")


def signals(explained):
    return {signal["name"]: signal for signal in explained["signals"]}


def refusal(server, name="dev"):
    """Returns the message of a read that must fail for its config."""
    reply = server.http("GET", f"/v1/environments/{name}/read-model?preview=true")
    assert (reply.status, reply.json.get("code")) == (500, "INVALID_CONFIG"), reply.body
    return reply.json["message"]


def stamp(**offset):
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(**offset)).isoformat()


def replace_in(path, pattern, text):
    changed, count = re.subn(pattern, text, path.read_text())
    assert count == 1
    path.write_text(changed)


class Tools:
    """Stand-ins for helm, kubectl and aws that note each call. For faults and counts only."""

    def __init__(self, home):
        self.home = home
        self._log = home.write("calls", "")
        self._gate = home.path / "gate"
        self.set("helm", "echo 'STATUS: deployed'")
        self.set("kubectl", "echo 'NAME READY'")
        self.set("aws", "echo i-0123456789abcdef0 running")

    def set(self, name, body):
        self.home.script(name, f"echo {name} \"$*\" >> '{self._log}'\n{body}")

    def hold_helm(self, contexts="*"):
        """Has helm wait for release(), when its context matches a shell pattern."""
        wait = f"until [ -e '{self._gate}' ]; do sleep 0.2; done"
        self.set("helm", f"case $6 in {contexts}) {wait};; esac; echo 'STATUS: failed'")

    def release(self):
        self._gate.touch()

    def calls(self, name=""):
        return [line for line in self._log.read_text().splitlines() if line.startswith(name)]
