"""The files that erun writes, and what is told of them."""

import json

from tests.edge.support import explanation, model, preview, signals, stamp

TOKEN = "SAMPLE-ADMIN-TOKEN-NEVER-SERVED"


def test_the_sample_home_with_its_legacy_spellings(home, tools, serve):
    home.copy_sample()
    server = serve()
    dev, cloud = model(server), model(server, "cloud")
    assert (dev["state"], cloud["state"]) == ("running", "unknown")
    expected = {
        "type": "remote-agent",
        "localRepoPath": "/home/erun/git/acme",
        "containerRegistries": [
            {"registry": "registry.example/acme", "roles": ["build", "deploy"]}
        ],
        "isEffective": True,
    }
    assert dev["environment"].items() >= expected.items()
    assert dev["environment"]["ssh"] == {
        "enabled": True,
        "hostAlias": "erun-acme-dev",
        "user": "erun",
        "localPort": 17122,
        "workspacePath": "/home/erun/git/acme",
    }
    assert dev["idle"]["activity"]["codex"] == {"lastSeen": "2026-05-04T09:10:02Z"}
    assert cloud["idle"]["policy"]["timeout"] == 5400 * 10**9
    prod = model(server, "prod", "?tenant=globex")["environment"]
    assert (prod["type"], prod["apiUrl"]) == ("runtime", "https://api.globex.example")
    assert "warnings" not in explanation(server) and "warnings" not in explanation(server, "cloud")


def test_the_files_around_an_environment(home, serve):
    home.add_environment(
        "acme", "dev", f"managedcloud: true\nrepopath: {home.path}/repo\nsshd: {{enabled: true}}"
    )
    registries = "containerregistry: all\nenvironments: {dev: {containerregistries: [registry: r]}}"
    home.write("repo/.erun/config.yaml", registries)
    home.write(".erun/idle-stop.log", "of any environment")
    home.write(".erun/acme/dev/idle-stop.log", "é" * 3000 + "!\n\n")
    home.write(".erun/acme/dev/stop-pending.json", {"since": stamp(hours=-1), "graceSeconds": 60})
    home.write(".ssh/config", "Host erun-acme-dev erun-acme-old\n  Port 17022\n")
    home.write(home.activity / "acme/dev/usage-history.json", {"samples": [{}], "restarts": 2})
    for date in ("2026-05-01", "2026-05-03", "2026-02-30", "old"):
        home.write(home.config / f"config.yaml.{date}.bak", "")
    server = serve()
    got = model(server)
    assert got["environment"]["containerRegistries"] == [{"registry": "r", "roles": []}]
    assert got["environment"]["sizing"]["evidence"]["restarts"] == 2
    assert got["idle"]["stopError"] == "é" * 1999 + "!"
    assert got["idle"]["gracePeriodSeconds"] == 60 and "secondsUntilForcedStop" not in got["idle"]
    dates = [backup["date"] for backup in got["health"]["rootConfig"]["backups"]]
    assert dates == ["2026-05-03T00:00:00Z", "2026-05-01T00:00:00Z"]
    assert server.get("/v1/list")["orphanedSSHAliases"] == [
        {
            "alias": "erun-acme-old",
            "port": 17022,
            "reachesTenant": "acme",
            "reachesEnvironment": "dev",
        }
    ]
    (home.path / ".erun/acme/dev/idle-stop.log").unlink()
    assert preview(server)["idle"]["stopError"] == "of any environment"


def test_the_explanation_says_why_and_what_to_do(home, tools, serve):
    home.copy_sample()
    server, refreshing = serve(), serve("--refresh-cloud", "--diagnosis-max-age=0s")

    def explain(server, name, query=""):
        got = explanation(server, name, query)
        assert got["state"] == model(server, name, query)["state"]
        for signal in got["signals"]:
            assert signal["observed"] == ("observedAt" in signal) == ("value" in signal)
        seen = {name: signal.get("value") for name, signal in signals(got).items()}
        return got["rule"], seen, got.get("advice", "")

    rule, seen, advice = explain(server, "cloud")
    assert rule == 1 and "--refresh-cloud" in advice
    assert seen == {"managed-cloud": "yes", "power": None, "deploy": "deployed", "idle": "eligible"}
    rule, seen, advice = explain(refreshing, "cloud", "?preview=true")
    assert (rule, seen["deploy"], advice) == (1, None, "ask again without preview")
    rule, seen, advice = explain(refreshing, "cloud")
    assert (rule, seen["power"], advice) == (3, "running", "")
    tools.set("helm", "echo 'Error: Kubernetes cluster unreachable'; exit 1")
    rule, seen, advice = explain(server, "dev")
    assert (rule, seen["deploy"]) == (4, None) and "a failed deploy would not show" in advice

    home.write(home.config / "config.yaml", "cloudcontexts: 7")
    rule, seen, advice = explain(server, "cloud", "?tenant=acme")
    assert rule == 1 and "repair the root config" in advice


def test_the_admin_token_is_never_told(home, tools, serve):
    home.copy_sample()
    root = home.config / "config.yaml"
    clean, line = root.read_text(), f"      admintoken: {TOKEN}"
    assert line in clean
    slips = [
        f"      admintoken {TOKEN}",
        f"      admintoken:{TOKEN}",
        f"      admintoken={TOKEN}",
        f"        admintoken {TOKEN}",
        f"        admintoken: {TOKEN}",
        f"      instancerolename:\n        admintoken:{TOKEN}",
        f"      instancerolename: |\n        admintoken: {TOKEN}",
        f"      instancerolename: 'open\n{line}\n      updatedat: closed'",
        f"      instancerolename: r admintoken: {TOKEN}",
        f"\tadmintoken: {TOKEN}",
        f"admintoken: {TOKEN}",
        f"{line}\n{line}",
        f"{line}: more",
        f"      {TOKEN}: 1\n      {TOKEN}: 2",
        f'      admintoken: "{TOKEN}',
        f'      admintoken: "\\q{TOKEN}"',
        f'      admintoken: "\\U{TOKEN}"',
        *(
            f"      admintoken: {mark}{TOKEN}"
            for mark in ("*", "&", "!", "!a!", "[", "{", "@", "|")
        ),
        f"%YAML {TOKEN}",
    ]
    server = serve("--tenant=acme", "--refresh-cloud")
    routes = [f"environments/cloud/{route}" for route in ("read-model", "explanation")]
    statuses = set()
    for text in (line, *slips):
        root.write_text(clean.replace(line, text))
        told = [server.http("GET", f"/v1/{path}").body for path in (*routes, "list", "overview")]
        statuses.add(json.loads(told[0])["health"]["rootConfig"]["configStatus"])
        told.append(server.mcp("environment").body)
        told.append(server.grpc("GetReadModel", environment_id="cloud").SerializeToString())
        listed = home.cli("list", "--json", check=False, text=False)
        for said in (*told, listed.stdout, listed.stderr, server.log.encode()):
            assert b"ADMIN-TOKEN" not in said, text
    assert statuses == {"ok", "corrupted"}
    assert TOKEN not in "".join(tools.calls())
