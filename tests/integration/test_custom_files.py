"""What custom trainers write, and what becomes of it."""

import json

from tests.scripts import EPOCHS, contents, scripted
from tests.support import run_file, searchrun, status_of

WRITING = """
cd $SEARCHRUN_CHECKPOINT; mkdir best; echo weights > best/w; ln -s nowhere dangling
cd $SEARCHRUN_ARTIFACTS; mkdir empty
for name in модель.bin данные.bin epoch=3.ckpt .zarray run.sh; do echo $name > $name; done
chmod 644 * .zarray; chmod 755 run.sh empty; ln -s epoch=3.ckpt latest; ln -s $OUTSIDE out
ln -s $SEARCHRUN_CHECKPOINT/best best
report 1
"""


def test_an_export_gives_back_what_was_written(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(tmp_path / "own.yaml"))
    status_of(run_file(tmp_path, scripted(WRITING, values=[1])))
    done = searchrun("export", "own", "--store", tmp_path / "store", "--out", tmp_path / "out")
    assert f"Left out: out: it links to {tmp_path}/own.yaml, outside its folder" in done.stdout
    found = contents(tmp_path / "out")
    for name in ("модель.bin", "данные.bin", "epoch=3.ckpt", ".zarray", "run.sh"):
        assert found.pop(name) == (f"{name}\n".encode(), 0o755 if name == "run.sh" else 0o644)
    assert (found.pop("latest"), found.pop("best/w")[0]) == ("epoch=3.ckpt", b"weights\n")
    assert sorted(found) == ["best", "empty", "genes.json"]


def test_a_trial_resumes_through_a_link_and_a_path_and_few_checkpoints_stay(tmp_path):
    script = f"""cd $SEARCHRUN_CHECKPOINT
    if [ $SEARCHRUN_EPOCH != 0 ]; then
      [ -L latest ] && [ $(cat latest) = $SEARCHRUN_EPOCH ] && [ -f $(cat path) ] || exit 1
    fi
    {EPOCHS} echo $e > $e; ln -sf $e latest; report $SEARCHRUN_GENE_X; done
    echo $PWD/$e > path; head -c 1000000 /dev/zero > weights"""
    custom = {"epochs": 15, "genes": [{"name": "x", "min": 0, "max": 1}]}
    search = {"algorithm": "bayesian", "population": 10, "generations": 6}
    status = status_of(run_file(tmp_path, scripted(script, custom=custom, search=search)))
    assert (status["trials"]["failed"], status["trials"]["succeeded"] > 25) == (0, True)

    def megabytes():
        return sum(path.stat().st_size for path in (tmp_path / "store").rglob("*.zip")) // 10**6

    assert 1 < megabytes() < 20
    searchrun("prune", "--store", tmp_path / "store", "--yes", check=True)
    assert megabytes() == 1
    search["generations"] = 8
    later = status_of(run_file(tmp_path, scripted(script, custom=custom, search=search)))
    assert (later["trials"]["failed"], later["progress"]["generation"]) == (0, 8)


def test_genes_arrive_as_kubectl_would_send_them(tmp_path):
    (tmp_path / "own.yaml").write_text("""
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata: {name: own}
spec:
  custom:
    command: [sh, -c, 'echo "$SEARCHRUN_GENES" $SEARCHRUN_GENE_FLAG > seen;
      echo {\\"loss\\":1} > $SEARCHRUN_REPORT']
    objectives: [{name: loss}]
    genes:
      - {name: rate, values: [1e-3]}
      - {name: flag, values: [false]}
      - {name: word, values: ["1e-3"]}
      - {name: count, values: [1e3]}
      - {name: time, values: [12:30]}
""")
    status_of(searchrun("run", "own.yaml", "-o", "json", cwd=tmp_path))
    genes = {"rate": 0.001, "flag": False, "word": "1e-3", "count": 1000, "time": "12:30"}
    assert (tmp_path / "seen").read_text() == f"{json.dumps(genes)} false\n"
