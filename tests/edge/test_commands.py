"""When commands run, how they are shared, and what is left of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.edge.support import explanation, model, preview, replace_in
from tests.harness import wait_for


def add(home, name, context="kind"):
    home.add_environment("acme", name, f"type: runtime\nkubernetescontext: {context}\n")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_preview_runs_no_command(home, tools, serve):
    home.copy_sample()
    add(home, "local")
    server = serve("--refresh-cloud")
    for name in ("dev", "cloud", "local"):
        assert "health" not in preview(server, name)
        explanation(server, name)
    home.cli("environment", "--preview")
    assert tools.calls() == []
    model(server, "cloud")
    assert {call.split()[0] for call in tools.calls()} == {"helm", "kubectl", "aws"}


def test_config_text_reaches_no_shell(home, tools, serve):
    context = "a b; touch ran $(touch ran) `touch ran` *"
    add(home, "dev", f"'{context}'")
    tools.set("helm", "printf '[%s]' \"$@\"")
    assert model(serve())["health"]["deploy"]["HelmStatus"] == (
        f"[status][acme-devops][--namespace][acme-dev][--kube-context][{context}]"
    )
    assert not (home.path / "ran").exists()


@pytest.mark.parametrize("context", ["--kubeconfig=other", "' -x'", r'"kind\0--debug"'])
def test_a_context_never_becomes_a_flag(home, tools, serve, context):
    add(home, "dev", context)
    add(home, "local", context)
    server = serve()
    for name in ("dev", "local"):
        assert "for a flag" in model(server, name)["health"]["deploy"]["HelmReadError"]
    assert tools.calls() == []


@pytest.mark.parametrize("key", ["region", "instanceid", "profile"])
def test_a_cloud_value_never_becomes_a_flag(home, tools, serve, key):
    home.copy_sample()
    replace_in(home.config / "config.yaml", f"{key}: .*", f"{key}: --debug")
    server = serve("--refresh-cloud")
    got = model(server, "cloud")
    assert got["state"] == "unknown" and '"--debug"' in got["cloudContext"]["message"]
    server.get("/v1/list")
    assert not [call for call in tools.calls() if "--debug" in call]


def test_a_hundred_reads_share_one_run(home, tools, serve):
    add(home, "dev")
    tools.hold_helm()
    server = serve("--diagnosis-timeout=5m", "--diagnosis-max-age=1h")
    with ThreadPoolExecutor(100) as pool:
        reads = [pool.submit(model, server) for _ in range(100)]
        wait_for(tools.calls)
        preview(server)
        tools.release()
    assert {read.result()["state"] for read in reads} == {"deploy-failed"}
    assert len(tools.calls("helm")) == 1

    add(home, "dev", "other")
    model(server)
    assert len(tools.calls("helm")) == 2


def test_no_result_is_reused_at_age_zero(home, tools, serve):
    add(home, "dev")
    server = serve("--diagnosis-max-age=0s")
    assert model(server)["state"] == "running"
    tools.set("helm", "echo 'STATUS: failed'")
    assert model(server)["state"] == "deploy-failed"


def test_a_hung_cluster_delays_no_other_request(home, tools, serve):
    names = [f"hung{n}" for n in range(40)]
    add(home, "dev")
    for name in names:
        add(home, name, "hung")
    tools.hold_helm("hung")
    server = serve("--diagnosis-timeout=5m")
    with ThreadPoolExecutor(len(names)) as pool:
        reads = [pool.submit(model, server, name) for name in names]
        wait_for(lambda: len(tools.calls("helm")) == len(names))
        assert model(server)["state"] == "deploy-failed"
        assert preview(server, "hung0")["state"] == "running"
        assert server.report("hung0", "s", "notify")["state"] == "awaiting-input"
        server.get("/v1/list")
        server.get("/v1/overview")
        assert not any(read.done() for read in reads)
        tools.release()


def test_the_overview_shares_a_diagnosis_and_never_waits_for_it(home, tools, serve):
    add(home, "dev")
    tools.hold_helm()
    server = serve("--diagnosis-timeout=5m", "--diagnosis-max-age=0s")
    preview(server)
    assert tools.calls() == []

    def glance():
        return server.get("/v1/overview")["environments"][0]

    assert "deploy" not in glance()
    wait_for(tools.calls)
    assert "deploy" not in glance()
    watch = server.watch()
    next(watch)
    tools.release()
    pushed = next(line["result"] for line in watch if "environments" in line["result"])
    assert pushed["environments"][0]["state"] == "deploy-failed"
    watch.close()
    for _ in range(10):
        deploy = glance()["deploy"]
        assert deploy["verdict"] == "needs-recovery"
        assert len(tools.calls("helm")) == 1 or deploy["ageSeconds"] >= 30


def test_output_is_cut_and_made_valid(home, tools, serve):
    add(home, "dev")
    tools.set("helm", r"printf 'STATUS: failed\n\377\n'; head -c 30000000 /dev/zero | tr '\0' x")
    got = model(serve("--diagnosis-timeout=50s"))
    output = got["health"]["deploy"]["HelmStatus"]
    assert got["state"] == "deploy-failed" and output.startswith("STATUS: failed\n\ufffd\nxx")
    assert output.index("\n[output cut at 1 MiB]") == 1 << 20


def test_a_child_gets_no_input_and_no_descriptor_of_ours(home, tools, serve):
    add(home, "dev")
    tools.set("helm", "cat; exec ls -l /proc/self/fd")
    output = model(serve())["health"]["deploy"]["HelmStatus"]
    held = [line.split(" -> ")[1].split(":")[0] for line in output.splitlines() if " -> " in line]
    assert [name for name in held if not name.startswith("/proc/")] == ["/dev/null", "pipe", "pipe"]


def test_a_missing_helm_is_said(home, serve):
    add(home, "dev")
    env = {"ERUN_HELM_BIN": "", "ERUN_KUBECTL_BIN": "", "PATH": str(home.bin)}
    deploy = model(serve(env=env))["health"]["deploy"]
    assert "helm is not installed or not on PATH" in deploy["HelmReadError"]
    deploy = model(serve())["health"]["deploy"]
    assert f"cannot start {home.bin}/helm: No such file" in deploy["HelmReadError"]


def test_stopping_kills_the_children(home, tools, serve):
    add(home, "dev")
    pids = home.write("pids", "")
    tools.set("helm", f"sleep 600 & echo $$ $! > '{pids}'; wait")
    server = serve("--diagnosis-timeout=5m")
    server.get("/v1/overview")
    children = wait_for(lambda: pids.read_text().split())
    server.stop()
    wait_for(lambda: not any(map(is_running, children)))


def test_a_thousand_timeouts_leave_no_child_or_descriptor(home, serve):
    names = [f"e{n}" for n in range(50)]
    for name in names:
        add(home, name)
    pids = home.write("pids", "")
    home.script("helm", f"sleep 600 & echo $$ $! >> '{pids}'; wait")
    server = serve("--diagnosis-timeout=300ms", "--diagnosis-max-age=0s")
    process = Path(f"/proc/{server.process.pid}")
    # The connection that this opens may still be counted, but no pipe is.
    preview(server, "e0")
    # It holds a lock for each environment, the implicit one last.
    wait_for((home.path / ".local/state/erun-status/states/local/host").exists)
    descriptors = len(os.listdir(process / "fd"))

    with ThreadPoolExecutor(len(names)) as pool:

        def time_out():
            for got in pool.map(lambda name: model(server, name), names):
                assert got["health"]["deploy"]["HelmReadError"].endswith("within 300ms")
            return len(pids.read_text().splitlines()) >= 1000

        wait_for(time_out, timeout=600)

    assert not "".join(task.read_text() for task in process.glob("task/*/children"))
    wait_for(lambda: not any(map(is_running, pids.read_text().split())))
    wait_for(lambda: len(os.listdir(process / "fd")) <= descriptors)
