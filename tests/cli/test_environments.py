"""`list`, `environment` and `explain`, as a person reads them."""

import re

from tests.cli.scene import deploy


def test_list(home):
    text = home.copy_sample().cli("list").stdout
    assert re.search(
        r"^acme/dev +remote-agent +1\.0\.50 +kind-acme +default, effective$", text, re.M
    )
    assert re.findall(r"^\w+/\w+", text, re.M) == ["acme/cloud", "acme/dev", "globex/prod"]

    [tenant] = home.cli_json("list", "--tenant", "acme", "--environment", "cloud")["tenants"]
    assert [environment["name"] for environment in tenant["environments"]] == ["cloud"]


def test_a_first_run_needs_no_set_up(home):
    assert home.cli("environment").stdout.startswith("local/host is running\n")
    assert "local/host" in home.cli("list").stdout
    assert "No agent has reported yet" in home.cli().stdout


def test_a_failed_deploy_and_its_preview(home):
    deploy(home, "dev", "failed")
    text = home.cli("environment").stdout
    assert text.startswith("acme/dev is deploy-failed\n")
    assert re.search(r"recovery +rollback: ", text)
    assert re.search(r"pods +NAME  READY\n +pod-1  1/1\n", text)
    assert "Rule 2 decided" in home.cli("explain").stdout

    preview = home.cli("environment", "--preview").stdout
    assert preview.startswith("acme/dev is running\n")
    assert "a failed deploy would not show" in preview


def test_unknown_says_why_and_what_to_do(home):
    target = ("--tenant", "acme", "--environment", "cloud", "--preview")
    assert re.search(r"power +not read", home.copy_sample().cli("environment", *target).stdout)
    text = home.cli("explain", *target).stdout
    assert text.startswith("acme/cloud is unknown\nRule 1 decided: ")
    assert re.search(r"^power +no ", text, re.M)
    assert re.search(r"^What to do: .*--refresh-cloud", text, re.M)


def test_refresh_cloud_asks_aws(home):
    home.copy_sample().script("aws", 'echo "$*" | sed -n "s/.*Values=\\([^ ]*\\).*/\\1 stopped/p"')
    model = home.cli_json("environment", "--environment", "cloud", "--refresh-cloud")
    assert model["state"] == "stopped"


def test_the_diagnosis_timeout_ends_a_hung_helm(home):
    deploy(home, "dev", "deployed")
    home.script("helm", "exec sleep 600")
    text = home.cli("environment", "--diagnosis-timeout", "200ms").stdout
    assert re.search(r"cluster +unreachable", text)
    assert "200ms" in text


def test_a_glance_starts_no_diagnosis(home):
    deploy(home, "dev", "failed")
    home.script("helm", 'touch "$HOME/ran"')
    assert re.search(r"acme/dev +running +remote-agent +not diagnosed", home.cli().stdout)
    home.cli("statusline")
    assert not (home.path / "ran").exists()
