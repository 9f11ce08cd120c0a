"""The chart's alert rules and dashboard, in a real Prometheus that scrapes our metrics."""

import json
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import pytest
import yaml
from prometheus_client import generate_latest

from searchrun.api.status import Cost, Status, TrialCounts
from searchrun.cluster import metrics
from searchrun.engine.ledger import RunKey
from tests.testbed.clouds import serving
from tests.testbed.processes import eventually, free_port
from tests.testbed.programs import PROMETHEUS, ROOT, fetch, run

RUNS = {
    "stuck": Status(phase="Searching", reason="Unschedulable: no GPU"),
    "queued": Status(phase="Searching", reason="Queued: waits"),
    "broken": Status(phase="Failed", reason="BadData: row 3"),
    "busy": Status(phase="Searching", trials=TrialCounts(failed=1), hypervolume=0.5, cost=Cost()),
}


@pytest.fixture(scope="module")
def rendered():
    values = "--set=metrics.alerts=true,metrics.dashboard=true"
    text = run(fetch() / "helm", "template", ROOT / "charts/searchrun", values)
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text)}


@pytest.fixture(scope="module")
def query(rendered, processes):
    for name, status in RUNS.items():
        metrics.report("watched", RunKey(name, name), status)
    (processes.folder / "rules.yaml").write_text(
        json.dumps(rendered["PrometheusRule", "searchrun"]["spec"])
    )
    address = f"127.0.0.1:{free_port()}"

    def ask(expression):
        with urlopen(f"http://{address}/api/v1/query?{urlencode({'query': expression})}") as answer:
            return [series["metric"] for series in json.load(answer)["data"]["result"]]

    with serving(lambda *_: (200, generate_latest(), ("Content-Type", "text/plain"))) as url:
        config = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": "it", "static_configs": [{"targets": [urlsplit(url).netloc]}]}
            ],
        }
        (processes.folder / "prometheus.yml").write_text(json.dumps(config))
        processes.start(
            "prometheus", fetch(PROMETHEUS) / "prometheus", f"--web.listen-address={address}"
        )
        eventually(lambda: ask("searchrun_info"), tolerate=OSError)
        yield ask
    for name in RUNS:
        metrics.forget(RunKey(name, name))


def test_every_panel_has_data(rendered, query):
    dashboard = json.loads(rendered["ConfigMap", "searchrun-dashboard"]["data"]["searchrun.json"])
    for panel in dashboard["panels"]:
        eventually(lambda panel=panel: query(panel["targets"][0]["expr"]), timeout=20)


def test_a_run_that_is_held_up_or_has_failed_alerts_and_no_other_does(query):
    def alerts():
        found = query('ALERTS{namespace=~"watched|"}')
        return {(each["alertname"], each.get("run")) for each in found}

    expected = {
        ("SearchRunWaits", "stuck"),
        ("SearchRunFailed", "broken"),
        ("SearchRunNoOperator", None),
    }
    eventually(lambda: alerts() == expected, timeout=20)
