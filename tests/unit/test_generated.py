import pytest

from tests.generated import GENERATED
from tests.testbed.programs import ROOT


@pytest.mark.parametrize("path", GENERATED)
def test_a_generated_file_is_up_to_date(path):
    assert (ROOT / path).read_text() == GENERATED[path](), "run `make generate`"
