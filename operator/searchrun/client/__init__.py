"""Starting runs, finding them and reading them, wherever they run: for the CLI and for notebooks.

from searchrun.client import Spec, run

finished = run("co2", Spec.model_validate({"data": {"uri": "builtin:co2"}, "forecast": {}}))
finished.status.best, finished.trials()
"""

from searchrun.api.spec import Spec
from searchrun.client.runs import Run, open_run, run, submit

__all__ = ["Run", "Spec", "open_run", "run", "submit"]
