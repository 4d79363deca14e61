"""From a report to each of 1,000 watchers, and the memory that they take."""

import select
import socket
import statistics
import subprocess
import time

from tests.bench.rig import bound_row, megabytes
from tests.harness import protos, wait_for

WATCHERS, SESSIONS, REPORTS = 1000, 20, 200


def with_sessions(rig):
    server = rig.serve()
    for index in range(SESSIONS):
        server.report("dev", f"s{index}", "turn-start")
    server.grpc("GetReadModel")
    return server


def delivery(rig):
    server = with_sessions(rig)
    yield bound_row("Memory, idle", megabytes(server), "MB", 50)

    def connect():
        return rig.stack.enter_context(socket.create_connection(server.http_address.split(":")))

    watchers, ready = {}, rig.stack.enter_context(select.epoll())
    for _ in range(WATCHERS):
        watcher = connect()
        watcher.sendall(b"GET /v1/watch HTTP/1.1\r\n\r\n")
        watchers[watcher.fileno()] = watcher
        ready.register(watcher, select.EPOLLIN)
    for watcher in watchers.values():
        assert watcher.recv(1 << 16).startswith(b"HTTP/1.1 200")

    reporter, waits = connect(), []
    for index in range(REPORTS):
        mark = b"report-%03d" % index
        body = b'{"sessionId":"s%d","event":"turn-end","tool":"%s"}' % (index % SESSIONS, mark)
        head = b"POST /v1/environments/dev/ai-sessions HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
        sent, goal = time.perf_counter(), len(waits) + WATCHERS
        reporter.sendall(head % len(body) + body)
        while len(waits) < goal:
            events = ready.poll(30)
            assert events, "a watcher missed a report"
            for descriptor, _ in events:
                if mark in watchers[descriptor].recv(1 << 16):
                    waits.append((time.perf_counter() - sent) * 1e3)
        assert reporter.recv(1 << 16).startswith(b"HTTP/1.1 201")
    p99 = statistics.quantiles(waits, n=100)[-1]
    yield bound_row("Report to delivery, 1,000 HTTP watchers, p99", p99, "ms", 50)
    yield bound_row("Memory, 1,000 HTTP watchers, peak", megabytes(server, "VmHWM"), "MB", 150)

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
