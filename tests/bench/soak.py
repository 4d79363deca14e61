"""Ten minutes of everything at once, to see whether memory or descriptors creep."""

import concurrent.futures
import itertools
import os
import time

from tests.bench.rig import megabytes, verdict
from tests.harness.tokens import Issuer
from tests.protocols.framed import call

MINUTES = 10


def mixed_load(rig):
    issuer = Issuer(rig.home)
    flags = ["--tenant=acme", "--environment=dev", "--diagnosis-max-age=1s"]
    server = rig.serve(*flags, "--trusted-issuer", issuer.url, token=issuer.token())
    config = rig.home.config / "acme/dev/config.yaml"
    original = config.read_text()

    def read(turn):
        server.get("/v1/environments/dev/read-model")
        server.grpc("GetExplanation")
        assert "result" in server.mcp("environment", preview=True).json
        # Long, so that the cache of tokens reaches its bound in the first minutes.
        server.get("/v1/list", token=issuer.token(jti=f"{turn:04000}"))

    def write(turn):
        server.report("dev", f"s{turn}", "turn-end")
        server.get("/v1/overview")
        (rig.home.activity / f"acme/dev/ai-sessions/s{turn - 50}.json").unlink(missing_ok=True)
        if turn % 20 == 0:
            rig.home.write("new.yaml", f"{original}# {turn}\n").replace(config)

    def watch(turn):
        stream = server.grpc("Watch")
        assert len(list(itertools.islice(zip(stream, server.watch(), strict=False), 3))) == 3
        stream.cancel()

    def protocols(turn):
        with server.dial(server.http_address) as channel:
            server.grpc("GetReadModel", channel=channel)
            assert next(server.grpc("Watch", channel=channel)).reset
        for kind in ("json", "grpc-web-text"):
            assert list(call(server, kind, "GetOverview"))

    def err(turn):
        assert server.http("GET", f"/v1/environments/e{turn}/ai-sessions").status == 404
        assert server.http("POST", "/v1/environments/dev/ai-sessions", "{" * 9999).status == 400
        assert server.http("GET", "/v1/list", token=f"t{turn}").status == 401

    samples = []

    def repeat(work):
        for turn in itertools.count():
            if len(samples) == MINUTES:
                return turn
            work(turn)

    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        loads = [pool.submit(repeat, work) for work in (read, write, watch, protocols, err)]
        while len(samples) < MINUTES:
            time.sleep(60)
            samples.append((megabytes(server), len(os.listdir(f"/proc/{server.process.pid}/fd"))))
        turns = sum(load.result() for load in loads)
    memory, descriptors = zip(*samples, strict=True)
    # The first minutes fill the bounded caches.
    growth = memory[-1] / memory[MINUTES // 2 - 1]
    work, minutes = f"Memory each minute, over {turns:,} turns", (f"{m:.1f}" for m in memory)
    target = verdict("flat", growth < 1.05)
    yield work, f"{', '.join(minutes)} MB", "the fifth minute", f"{growth:.2f}x", target
    yield "Descriptors each minute", ", ".join(map(str, descriptors)), "", "", ""
