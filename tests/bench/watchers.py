"""From a report to each of many watchers, and the memory that they take."""

import select
import socket
import statistics
import subprocess
import time

from tests.bench.rig import bound_row, megabytes
from tests.harness import protos, wait_for
from tests.protocols import http2

WATCHERS, SESSIONS, REPORTS = 1000, 20, 200


def with_sessions(rig):
    server = rig.serve()
    for index in range(SESSIONS):
        server.report("dev", f"s{index}", "turn-start")
    server.grpc("GetReadModel")
    return server


def slowest_hundredth(rig, server, opening, each):
    """Opens connections that send `opening`, and so have `each` watches. Returns the time, in
    milliseconds, in which 99% of reports reach them."""

    def connect():
        return rig.stack.enter_context(socket.create_connection(server.http_address.split(":")))

    watchers, ready = {}, rig.stack.enter_context(select.epoll())
    for _ in range(WATCHERS):
        watcher = connect()
        watcher.sendall(opening)
        watchers[watcher.fileno()] = watcher
        ready.register(watcher, select.EPOLLIN)
    for watcher in watchers.values():
        snapshots = b""
        while snapshots.count(b'"s9"') < each:
            snapshots += watcher.recv(1 << 16)

    reporter, waits, buffer = connect(), [], bytearray(1 << 16)
    for index in range(REPORTS):
        mark = b"report-%03d" % index
        body = b'{"sessionId":"s%d","event":"turn-end","tool":"%s"}' % (index % SESSIONS, mark)
        head = b"POST /v1/environments/dev/ai-sessions HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
        sent, goal = time.perf_counter(), len(waits) + WATCHERS * each
        reporter.sendall(head % len(body) + body)
        while len(waits) < goal:
            events = ready.poll(30)
            assert events, "a watcher missed a report"
            for descriptor, _ in events:
                reached = buffer.count(mark, 0, watchers[descriptor].recv_into(buffer))
                waits += [(time.perf_counter() - sent) * 1e3] * reached
        assert reporter.recv(1 << 16).startswith(b"HTTP/1.1 201")
    return statistics.quantiles(waits, n=100)[-1]


def delivery(rig):
    server = with_sessions(rig)
    yield bound_row("Memory, idle", megabytes(server), "MB", 50)
    p99 = slowest_hundredth(rig, server, b"GET /v1/watch HTTP/1.1\r\n\r\n", 1)
    yield bound_row("Report to delivery, 1,000 HTTP watchers, p99", p99, "ms", 10)
    yield bound_row("Memory, 1,000 HTTP watchers, peak", megabytes(server, "VmHWM"), "MB", 150)

    server = with_sessions(rig)
    ten = b"".join(http2.request(1 + 2 * number, "/v1/watch") for number in range(10))
    p99 = slowest_hundredth(rig, server, http2.opening() + ten, 10)
    yield bound_row("Report to delivery, 10,000 HTTP/2 watchers, p99", p99, "ms", 100)
    yield bound_row("Memory, 10,000 HTTP/2 watchers, peak", megabytes(server, "VmHWM"), "MB", 300)

    server = with_sessions(rig)
    request, each = protos.service.WatchRequest(), [f"-c{WATCHERS}", f"-n{WATCHERS}"]
    command = rig.h2load(server.grpc_address, "Watch", request, *each)
    load = rig.stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    rig.stack.callback(load.terminate)
    opened = b'{code="OK",rpc="Watch",surface="grpc"} %d\n' % WATCHERS
    wait_for(lambda: opened in server.http("GET", "/metrics").body)
    for index in range(REPORTS):
        server.report("dev", f"s{index % SESSIONS}", "turn-end", tool=str(index))
    assert load.poll() is None
    yield bound_row("Memory, 1,000 gRPC watchers, peak", megabytes(server, "VmHWM"), "MB", 150)
