"""`python -m searchrun_trainer.predict FOLDER SPEC [every]`, behind `searchrun predict`.

It runs this package's code on the folder's numbers, never the folder's own scripts.
"""

import signal
import sys
from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun.store.base import StoreError
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.output import write_rows
from searchrun_trainer.portable.runtimes import load_networks


def main(folder: Path, spec: Spec, every: bool) -> int:
    model = read_model(folder)
    networks = load_networks(folder, "onnx", model)
    omissions = Omissions()
    rows = pipeline_of(model.kind).predict(model, networks, spec, every, omissions)
    return write_rows(model, rows, omissions)


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    folder, spec, *every = sys.argv[1:]
    try:
        sys.exit(main(Path(folder), Spec.model_validate_json(spec), bool(every)))
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
