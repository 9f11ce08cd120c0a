import pytest

from tests.testbed.processes import Processes
from tests.testbed.stores import Minio


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("servers")) as started:
        yield started


@pytest.fixture(scope="module")
def minio(processes):
    return Minio(processes)
