"""The benchmark's Go peers give the server's own replies, so the comparison is fair."""

import copy
import json
import re

import grpc

from tests.harness.protos import to_contract
from tests.interop.support import TOOLS, Running, furnish, report_every_state


def test_each_peer_serves_what_the_server_did(home, serve):
    furnish(home)
    server = serve()
    report_every_state(server)
    paths = [f"/v1/environments/dev/{route}" for route in ("read-model", "ai-sessions")]
    model, sessions = (server.http("GET", path).body for path in paths)
    files = [f"--read-model={home.write('m', model)}", f"--sessions={home.write('s', sessions)}"]
    peer = copy.copy(server)
    for marshaler in ["contract", "protojson"]:
        with Running(TOOLS / "peers", *files, f"--marshaler={marshaler}") as peers:
            line = re.fullmatch(r"listening grpc=(\S+) gateway=(\S+) http=(\S+)", peers.line())
            with grpc.insecure_channel(line[1], [("grpc.enable_http_proxy", 0)]) as peer.channel:
                assert to_contract(peer.grpc("GetReadModel")) == json.loads(model)
            peer.http_address = line[3]
            assert [peer.http("GET", path).body for path in paths] == [model, sessions]
            peer.http_address = line[2]
            if marshaler == "contract":
                assert [peer.http("GET", path).body for path in paths] == [model, sessions]
            else:
                assert peer.get(paths[0])["idle"]["policy"]["timeout"] == "300s"
                assert peer.get(paths[1])[3]["exitCode"] == "137"
