"""`python -m searchrun_trainer.predict FOLDER URI SPEC [every]`, behind `searchrun predict`.

It runs this package's code on the folder's numbers, never the folder's own scripts.
"""

import json
import signal
import sys
from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun.store.base import StoreError
from searchrun_trainer.portable.predict import load_network, write_rows
from searchrun_trainer.tasks.base import task_named


def main(folder: Path, uri: str, spec: Spec, every: bool) -> None:
    how, task = json.loads((folder / "preprocessing.json").read_bytes()), task_named(spec.task.name)
    network = load_network(folder, "onnx") if how["network"] else None
    write_rows(task.predict(how, network, spec, uri, every), task.HEADER, how["dated"])


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    folder, uri, spec, *every = sys.argv[1:]
    try:
        main(Path(folder), uri, Spec.model_validate_json(spec), bool(every))
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
