import pytest

from tests.testbed.minio import start_minio
from tests.testbed.processes import Processes


@pytest.fixture(scope="session")
def processes(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("servers")) as started:
        yield started


@pytest.fixture(scope="session")
def minio(processes):
    return start_minio(processes)
