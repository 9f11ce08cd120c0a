import os
from types import SimpleNamespace

import pytest
from hypothesis import settings

from searchrun.api.environment import thread_variables
from tests.support import TINY, findings, manifest, run_file, status_of, trials_of

os.environ.update(thread_variables(1), TF_CPP_MIN_LOG_LEVEL="2", TF_ENABLE_ONEDNN_OPTS="0")
os.environ["CUDA_VISIBLE_DEVICES"] = ""

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_locally(tmp_path_factory):
    """The tiny search, undisturbed and one trial at a time: what every other way must find."""
    folder = tmp_path_factory.mktemp("tiny")
    status = status_of(run_file(folder, manifest("tiny", TINY, execution={"parallelism": 1})))
    trials = trials_of("tiny", "--store", folder / "store")
    return SimpleNamespace(folder=folder, status=status, findings=findings(status, trials))
