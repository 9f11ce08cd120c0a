"""Which files count as a custom trainer's code."""

import pytest

from searchrun.api.code import hash_code

FILES = {
    "train.py": "import os, model\nfrom lib.data import load\nopen('written.yaml', 'w')",
    "model.py": "",
    "lib/data.py": "from . import clean",
    "lib/clean.py": "",
    "lib/unused.py": "",
    "lib/__main__.py": "import model",
    "run.sh": "python src/fit.py --config=settings.yaml > written.yaml",
    "src/fit.py": "import beside",
    "src/beside.py": "not Python",
    "settings.yaml": "",
    "written.yaml": "",
    "metrics.json": "",
    "train": "",
}


@pytest.mark.parametrize(
    ("command", "found"),
    [
        (["python", "train.py", "metrics.json"], "lib/clean.py lib/data.py model.py train.py"),
        (["python", "-m", "lib"], "lib/__main__.py model.py"),
        (["python", "-c", "import model\n" + "#" * 5000], "model.py"),
        (["sh", "-c", "bash run.sh"], "run.sh settings.yaml src/beside.py src/fit.py"),
        (["./train"], "train"),
    ],
)
def test_it_follows_scripts_and_imports_and_leaves_out_what_they_write(tmp_path, command, found):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "train").chmod(0o755)
    assert list(hash_code(command, tmp_path)) == found.split()
