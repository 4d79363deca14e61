"""The server's CPU for one piece of work, as what it holds grows."""

import concurrent.futures
import itertools
import subprocess
import time

from tests.bench.rig import SECONDS, medians, rate_row, verdict
from tests.harness import Home
from tests.harness.postgres import Postgres
from tests.harness.tokens import Issuer

SMALL, LARGE, CHANGES, AGENTS = 1_000, 10_000, 200, 20
READ_MODEL = "/v1/environments/host/read-model?preview=true"


def cpu_seconds(server):
    # The clock that clock_getcpuclockid() would give: all of a process's threads.
    return time.clock_gettime(~server.process.pid << 3 | 2)


def cost_row(work, ours, peer, theirs, most):
    measured, beside = f"{ours * 1e6:,.0f} µs", f"{peer}: {theirs * 1e6:,.0f} µs"
    target = verdict(f"at most {most}x", ours <= most * theirs)
    return work, measured, beside, f"{ours / theirs:.2f}x", target


def one_change(server, size):
    """Fills `host` and watches it. Returns a function that gives the CPU for one change."""
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: server.report("host", f"s{index}", "exit"), range(size)))
    watch, seen = (line["result"] for line in server.watch()), 0
    while seen < size:
        seen += len(next(watch).get("sessions", []))
    numbers = itertools.count()

    def measure():
        before = cpu_seconds(server)
        for number in itertools.islice(numbers, CHANGES):
            server.report("host", f"s{number * 37 % size}", "exit", tool=f"t{number}")
            (session,) = next(each["sessions"] for each in watch if "sessions" in each)
            assert session["status"]["tool"] == f"t{number}"
        return (cpu_seconds(server) - before) / CHANGES

    return measure


def changes(rig):
    postgres = Postgres()
    rig.stack.callback(postgres.remove)
    url, issuer = postgres.url(), Issuer(rig.home)
    rig.home.run("erun-statusd", "migrate", "--database-url", url)

    def edge(size):
        return rig.serve(home=Home(rig.folder / str(size)))

    def hosted(size):
        flags = ["--database-url", url, f"--trusted-issuer={issuer.url}=t{size}"]
        server = rig.serve(*flags, token=issuer.token())
        created = server.http("POST", "/v1/environments", {"name": "host", "type": "host"})
        assert created.status == 201
        return server

    for serve in (edge, hosted):
        costs = medians({size: one_change(serve(size), size) for size in (SMALL, LARGE)})
        work = f"CPU for a change with a watcher, {serve.__name__}, {LARGE:,} sessions"
        yield cost_row(work, costs[LARGE], f"{SMALL:,}", costs[SMALL], 1.5)


def with_agents(rig, count):
    home = Home(rig.folder / str(count))
    for index in range(count):
        agent = rig.stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        payload = f'{{"session_id":"s{index}","hook_event_name":"UserPromptSubmit","cwd":"/src"}}'
        home.run("erun-status-hook", "claude", input=payload, env={"CLAUDE_PID": str(agent.pid)})
    server = rig.serve(home=home)
    assert len(server.get(READ_MODEL)["idle"].get("leases", [])) == count
    return server


def agents(rig):
    def one_read(server):
        load = rig.wrk(server.url + READ_MODEL)

        def measure():
            before = cpu_seconds(server)
            reads = load() * SECONDS
            return (cpu_seconds(server) - before) / reads

        return measure

    idle, busy = with_agents(rig, 0), with_agents(rig, AGENTS)
    costs = medians({"idle": one_read(idle), "busy": one_read(busy)})
    work = f"CPU for a read model, {AGENTS} busy agents"
    yield cost_row(work, costs["busy"], "none", costs["idle"], 3)

    # Beside the smallest read model, which is the fastest.
    one = busy.url + "/v1/environments/host/ai-sessions?session=s0"
    rates = medians({"one": rig.wrk(one), "model": rig.wrk(idle.url + READ_MODEL)})
    yield rate_row("Reading one session", rates["one"], "a read model", rates["model"], 0.8)
