"""Slow, silent and numerous clients get a refusal or a time-out, while others are served."""

import contextlib
import os
import re
import resource
import select
import socket
from pathlib import Path

import pytest

from tests.harness import wait_for

SESSIONS = "/v1/environments/host/ai-sessions"
# Threads' stacks count against it, whether or not they are touched.
MEMORY_CAP = f"--data={768 << 20}"


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:

        def open_and_send(address, data=b""):
            connection = stack.enter_context(socket.create_connection(address.split(":"), 60))
            with contextlib.suppress(ConnectionError):
                connection.sendall(data)
            return connection

        yield open_and_send


def assert_serves(server):
    assert server.report("host", "s", "notify")["state"] == "awaiting-input"
    assert server.grpc("GetReadModel").tenant == "local"


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1 << 16)
    except ConnectionError:
        return True


def test_slow_and_half_open_clients_are_timed_out(serve, connect):
    server = serve(launcher=["prlimit", MEMORY_CAP])
    post = f"POST {SESSIONS} HTTP/1.1\r\nContent-Length: 99\r\n\r\n{{".encode()
    stuck = [connect(server.http_address, data) for data in (b"", b"GET / HT", post)]
    stuck.append(connect(server.grpc_address))
    dripping = connect(server.http_address, b"GET / HTTP/1.1\r\nSlow: ")
    assert_serves(server)

    def drip():
        with contextlib.suppress(ConnectionError):
            dripping.send(b"x")
        return is_closed(dripping)

    wait_for(drip)
    for connection in stuck:
        wait_for(lambda connection=connection: is_closed(connection))


def test_a_client_that_only_stops_sending_gets_its_answer(serve, connect):
    connection = connect(serve().http_address, f"GET {SESSIONS} HTTP/1.1\r\n\r\n".encode())
    connection.shutdown(socket.SHUT_WR)
    assert connection.makefile("rb").read().endswith(b"\r\n\r\n[]\n")


def test_many_unfinished_uploads_hold_bounded_memory(serve, connect):
    server = serve(launcher=["prlimit", MEMORY_CAP])
    upload = f"POST {SESSIONS} HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n".encode()
    uploads = [connect(server.http_address, upload + b" " * 999_000) for _ in range(400)]
    assert_serves(server)
    answered = wait_for(lambda: select.select(uploads, [], [], 0)[0])
    assert any(connection.recv(12) == b"HTTP/1.1 429" for connection in answered)
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) < 200 << 10


def test_idle_clients_cannot_take_every_descriptor(serve, connect):
    server = serve(launcher=["prlimit", MEMORY_CAP, "--nofile=150"])
    assert_serves(server)
    for _ in range(300):
        connect(server.http_address)
        connect(server.grpc_address)
    assert_serves(server)


def test_with_no_descriptor_left_it_says_so_and_then_recovers(serve, connect):
    server = serve(launcher=["prlimit", MEMORY_CAP])
    assert_serves(server)
    report = {"environment_id": "host", "report": {"sessionId": "s", "event": "turn-start"}}
    pid, files = server.process.pid, resource.RLIMIT_NOFILE
    usual = resource.prlimit(pid, files)
    resource.prlimit(pid, files, (3, usual[1]))
    waiting = connect(server.http_address, b"GET /healthz HTTP/1.0\r\n\r\n")
    with pytest.raises(Exception, match="Too many open files"):
        server.grpc("ReportAISession", **report)
    resource.prlimit(pid, files, usual)
    assert waiting.recv(12) == b"HTTP/1.1 204"
    assert server.get(SESSIONS)[0]["state"] == "awaiting-input"


def test_watchers_that_leave_are_forgotten(serve, connect):
    server = serve()
    assert next(server.watch())["result"]["reset"]
    before = descriptors(server)
    watchers = [connect(server.http_address, b"GET /v1/watch HTTP/1.1\r\n\r\n") for _ in range(50)]
    for watcher in watchers:
        assert watcher.recv(12) == b"HTTP/1.1 200"
    assert descriptors(server) > before + 40
    for watcher in watchers:
        watcher.close()
    wait_for(lambda: descriptors(server) <= before)
