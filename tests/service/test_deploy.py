"""What ``systemd/`` and ``deploy/`` hold, checked by the programs that it is for."""

import json
import re
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
import requests
import yaml

from benchmarks.rig import eventually, serving
from fluxwatch.errors import Fault
from tests.jobs.runs import run
from tests.programs import free_port, output, running

ROOT = Path(__file__).parents[2]
PROMETHEUS = ROOT / "deploy/prometheus"
RULES = yaml.safe_load((PROMETHEUS / "fluxwatch.rules.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/grafana/dashboards/fluxwatch.json").read_text())["panels"]


def test_every_alert_has_a_unit_test_and_it_and_every_fault_a_runbook_entry():
    tests = yaml.safe_load((PROMETHEUS / "fluxwatch.rules.test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    runbook, names = (ROOT / "docs/runbook.md").read_text(), {rule["alert"] for rule in RULES}
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} == names
    assert set(re.findall(r"(?m)^### (\w+)$", runbook)) == names
    assert [fault for fault in Fault if f"| `{fault}` |" not in runbook] == []


@pytest.mark.services
def test_the_unit_is_clean_and_well_confined(tmp_path):
    unit, text = tmp_path / "fluxwatch@test.service", ROOT / "systemd/fluxwatch@.service"
    unit.write_text(text.read_text().replace("/opt/fluxwatch", sys.prefix))  # it must exist
    assert output("systemd-analyze", "verify", "--recursive-errors=no", unit) == ""
    report = output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


@pytest.mark.services
def test_the_rules_pass_their_tests_and_the_settings_are_valid():
    assert "SUCCESS" in output("promtool", "test", "rules", PROMETHEUS / "fluxwatch.rules.test.yml")
    assert "SUCCESS" in output("promtool", "check", "config", PROMETHEUS / "prometheus.yml")
    example = ROOT / "deploy/alertmanager/alertmanager.yml"
    for audience, receiver in ("science", "scientists"), ("operations", "operators"):
        words = "config", "routes", "test", f"--config.file={example}", f"audience={audience}"
        assert output("amtool", *words).split()[0] == receiver


@pytest.mark.services
def test_prometheus_scrapes_it_and_stopped_data_raise_an_alert_in_alertmanager(
    configure, folder, tmp_path
):
    """With the shipped rules and real time: the stations' deadline is set half a minute ahead."""
    run(configure(), 10)
    newest, due = datetime(2024, 6, 11, tzinfo=UTC).timestamp(), time.time() + 30
    waits = {f"{source}.wait_days": 36_500 for source in ("weather", "observations.tropomi_ch4")}
    waits["observations.stations.wait_days"] = (due - newest) / 86_400 - 1
    configure(waits | {"end": None, "delivery.share": {"kind": "folder", "path": "share"}})
    prometheus, manager = free_port(), free_port()

    def query(text):
        url = f"http://127.0.0.1:{prometheus}/api/v1/query"
        reply = requests.get(url, {"query": text}, timeout=9)
        assert reply.status_code in (200, 503), reply.text  # the latter while it starts
        return reply.json()["data"]["result"] if reply.ok else []

    def late_sources():
        alerts = requests.get(f"http://127.0.0.1:{manager}/api/v2/alerts", timeout=9).json()
        labels = (alert["labels"] for alert in alerts)
        return [one["source"] for one in labels if one["alertname"] == "FluxwatchSourceLate"]

    with ExitStack() as stack:
        daemon = stack.enter_context(serving(folder))
        text = (PROMETHEUS / "prometheus.yml").read_text().replace("1m", "1s")
        text = text.replace("127.0.0.1:9847", daemon.address).replace("9093", str(manager))
        (tmp_path / "p.yml").write_text(text.replace("- fluxwatch.", f"- {PROMETHEUS}/fluxwatch."))
        (tmp_path / "a.yml").write_text("{route: {receiver: none}, receivers: [{name: none}]}")
        for port, name, *words in (
            (manager, "prometheus-alertmanager", f"--config.file={tmp_path}/a.yml",
             f"--storage.path={tmp_path}/a", "--cluster.listen-address="),
            (prometheus, "prometheus", f"--config.file={tmp_path}/p.yml",
             f"--storage.tsdb.path={tmp_path}/p"),
        ):  # fmt: skip
            stack.enter_context(
                running(port, name, *words, f"--web.listen-address=127.0.0.1:{port}")
            )

        eventually(lambda: query("fluxwatch_source_due_timestamp_seconds"))
        assert eventually(late_sources) == ["stations"]
        assert time.time() > due  # it had not fired before

        metrics = daemon.get("/metrics").text
        assert output("promtool", "check", "metrics", input=metrics) == ""
        for panel in PANELS:
            for target in panel["targets"]:
                text = target["expr"].replace("$instance", daemon.address)
                assert query(text.replace("$__rate_interval", "1m")), panel["title"]
        for name in set(re.findall(r"fluxwatch_\w+", " ".join(rule["expr"] for rule in RULES))):
            assert query(name), name
