"""HTTP/2 itself: h2spec, and the bounds on a client that misbehaves."""

import contextlib
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.harness import wait_for
from tests.harness.certificates import make_certificate
from tests.interop.support import TOOLS
from tests.protocols import http2
from tests.protocols.http2 import DATA, END_HEADERS, GOAWAY, RST_STREAM, Client, packed, request

# The cases that may fail, by section. docs/protocols.md accounts for each.
EXCUSED = {
    "http2/3.5": "Sends invalid connection preface",
    "http2/5.1": "(half )?closed.*: Sends a (DATA|HEADERS) frame",
    "http2/5.1.1": "Sends stream identifier that is numerically smaller",
    "http2/5.3.1": "Sends PRIORITY frame that depend on itself",
    "http2/6.1": "Sends a DATA frame on the stream that is not in",
    "http2/6.3": "Sends a PRIORITY frame with 0x0",
    "http2/6.9.1": "Sends multiple WINDOW_UPDATE .* on a stream",
}


@pytest.mark.parametrize("tls", [False, True])
def test_h2spec(home, serve, tls):
    certificate, key = make_certificate(home)
    server = serve(*["--tls-cert", certificate, "--tls-key", key] * tls)

    def run(*words):
        report, port = home.path / "report.xml", server.http_address.split(":")[1]
        command = [TOOLS / "h2spec", "--strict", "-p", port, "-j", report, "-o", "3", *words]
        subprocess.run(
            [*command, *["--tls", "--insecure"] * tls], stdout=subprocess.DEVNULL, timeout=600
        )
        cases = list(ElementTree.parse(report).iter("testcase"))
        return len(cases), [
            (case.get("package"), case.get("classname")) for case in cases if len(case)
        ]

    count, failed = run()
    assert count > 140
    for section, case in failed:
        assert section in EXCUSED and re.match(EXCUSED[section], case), (section, case)
    # On a stream that is still open, as a watch's is.
    assert run("-P", "/v1/watch", "http2/5.1/5", "http2/5.1/6") == (2, [])


def test_the_json_routes_are_the_same_over_http2(serve):
    server = serve()
    server.report("host", "s", "notify")
    client = Client(server)
    client.send(request(1, "/v1/environments/host/ai-sessions") + request(3, "/v1/watch"))
    bodies = dict(client.until(DATA) for _ in range(2))
    assert bodies[1] == server.http("GET", "/v1/environments/host/ai-sessions").body
    assert json.loads(bodies[3])["result"]["reset"]


def test_streams_are_bounded_and_a_reset_frees_one(serve):
    client = Client(serve())
    client.send(b"".join(request(1 + 2 * n, "/v1/watch") for n in range(1024)))
    assert len({client.until(DATA)[0] for _ in range(1024)}) == 1024
    client.send(packed(RST_STREAM, 0, 1, http2.CANCEL.to_bytes(4)) + request(3001, "/v1/watch"))
    wait_for(lambda: client.until(DATA)[0] == 3001)
    client.send(request(3003, "/v1/watch"))
    assert b"max concurrent streams" in client.until(GOAWAY)[1]


def test_large_headers_cost_only_their_request(serve):
    client = Client(serve())
    # One field goes into the table, and is then named a byte at a time.
    bomb = b"\x40" + http2.field("x", "y" * 120)[1:] + b"\xbe" * 15_000
    client.send(request(1, "/v1/overview", more=bomb) + request(3, "/v1/overview"))
    bodies = {stream: json.loads(body) for stream, body in (client.until(DATA) for _ in range(2))}
    assert bodies[1]["code"] == "TOO_LARGE" and bodies[3]["environments"]


FLOODS = {
    "resets": lambda n: (
        request(n, "/v1/overview") + packed(RST_STREAM, 0, n, http2.CANCEL.to_bytes(4))
    ),
    "continuations": lambda n: (
        request(1, "/", flags=0) if n == 1 else packed(http2.CONTINUATION, 0, 1)
    ),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_ends_its_connection(serve, flood):
    server = serve()
    client = Client(server)
    client.send(b"".join(FLOODS[flood](n) for n in range(1, 2600, 2)))
    assert int.from_bytes(client.until(GOAWAY)[1][4:8]) != http2.NO_ERROR
    assert server.get("/v1/overview")


@pytest.mark.unsanitized
def test_clients_that_take_nothing_hold_little(home, serve):
    server = serve()
    for number in range(100):
        server.report("host", f"s{number}", "notify", tool="t" * 4000)
    # 400 KB each: 1.6 GB in all.
    clients = [Client(server, window=0) for _ in range(4)]
    for client in clients:
        client.send(b"".join(request(1 + 2 * n, "/v1/overview") for n in range(1000)))
    assert clients[0].until(RST_STREAM)[1] == http2.CANCEL.to_bytes(4)

    # One that does not even read its socket must not keep the others' room.
    clients = [Client(server) for _ in range(2)]
    for client in clients:
        client.send(b"".join(request(1 + 2 * n, "/v1/overview") for n in range(60)))
    wait_for(lambda: server.http("GET", "/v1/overview").status == 200)

    pings, client = packed(http2.PING, payload=bytes(8)) * 1000, Client(server)
    client.socket.settimeout(1)
    with pytest.raises(OSError):  # It stops reading.
        for _ in range(100_000):
            client.send(pings)
    assert server.get("/v1/environments/host/read-model")
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    assert int(peak[1]) < 500_000


def test_an_unfinished_request_and_an_unused_connection_are_ended(serve):
    server = serve()
    slow, idle = Client(server), Client(server)
    slow.send(request(1, "/mcp", "POST", flags=END_HEADERS))
    assert slow.until(RST_STREAM) == (1, http2.CANCEL.to_bytes(4))
    assert idle.until(GOAWAY)[1] == bytes(8) and not list(idle.frames())


def test_a_stop_ends_each_watch_and_sends_goaway(serve):
    server = serve()
    with contextlib.closing(Client(server)) as client:
        client.send(request(1, "/v1/watch"))
        client.until(DATA)
        server.stop()
        rest = list(client.frames())
    assert (GOAWAY, 0, 0, (1).to_bytes(4) + http2.NO_ERROR.to_bytes(4)) in rest
    _, flags, _, last = [frame for frame in rest if frame[0] == DATA][-1]
    assert flags == http2.END_STREAM and b'"error"' in last
