"""What names this trainer, so that results of other code are never taken for its own."""

from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import searchrun.api
from searchrun.api.base import digest

_LIBRARIES = ("keras", "numpy", "statsmodels", "tensorflow", "tensorflow-cpu")


@cache
def trainer_version() -> str:
    api = Path(searchrun.api.__file__).parent
    networks = [api / "layers.py", *sorted(api.glob("tasks/*.py"))]
    sources = [*sorted(Path(__file__).parent.rglob("*.py")), *networks]
    versions = [{found.version for found in distributions(name=name)} for name in _LIBRARIES]
    return digest([path.read_text("utf-8") for path in sources], list(map(sorted, versions)))
