"""The editor's side of the Agent Client Protocol."""

import json


class Editor:
    def __init__(self, process):
        self.process, self.requests = process, 0

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)

    def next(self):
        """Returns the agent's next answer, or request for a permission."""
        for message in map(json.loads, self.process.stdout):
            if message.get("method") in (None, "session/request_permission"):
                return message
            if "id" in message:
                self.send(id=message["id"], error={"code": -32601, "message": "no such method"})
        raise AssertionError("the agent has ended")
