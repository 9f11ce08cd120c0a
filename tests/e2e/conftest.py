import pytest

from tests.testbed.node import installed_cluster


@pytest.fixture(scope="session")
def cluster():
    with installed_cluster() as running:
        yield running
