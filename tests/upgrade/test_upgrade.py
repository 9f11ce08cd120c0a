"""`helm upgrade` from the first release's chart and images, in real Pods."""

from tests.support import TINY, manifest, searchrun, trials_of
from tests.testbed.node import CHART_VALUES, installed_cluster
from tests.testbed.processes import eventually
from tests.testbed.release import RELEASE, RELEASED_SOURCE


def test_a_finished_run_is_read_whole_and_a_running_one_ends_with_its_own_image(tmp_path):
    chart = RELEASED_SOURCE / "charts/searchrun"
    with installed_cluster(f"--set=images.tag={RELEASE}", chart=chart) as cluster:
        pair = {"population": 2, "generations": 0}
        cluster.apply(manifest("done", TINY, search=pair))
        done = cluster.await_end("done")
        cluster.apply(manifest("busy", TINY, seed=1, execution={"parallelism": 1}))
        eventually(lambda: cluster.status("busy").get("trials", {}).get("succeeded"), timeout=180)

        cluster.install_chart(*CHART_VALUES, "--wait", "--timeout=180s")
        assert cluster.status("busy")["phase"] == "Searching"
        busy = cluster.await_end("busy", timeout=400)
        assert (busy["phase"], busy["trials"]["failed"]) == ("Succeeded", 0)
        pods = [job["spec"]["template"]["spec"] for job in cluster.jobs("busy")]
        assert {pod["containers"][0]["image"].rpartition(":")[2] for pod in pods} == {RELEASE}

        assert cluster.status("done") == done
        for name, status in (("done", done), ("busy", busy)):
            assert len(trials_of(name, env=cluster.environment)) == status["trials"]["succeeded"]
            for command in (["export", "--out", name], ["report"]):
                searchrun(*command, name, env=cluster.environment, cwd=tmp_path, check=True)
            predicted = searchrun("predict", tmp_path / name, "builtin:fleet", check=True)
            assert predicted.stdout.count(",ok\n") == 40
