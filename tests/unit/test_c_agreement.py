"""The C gives what `searchrun predict` gives, for random models and faulty readings."""

import numpy as np
import pytest

from tests.firmware.cases import CASES
from tests.firmware.machines import WARNINGS
from tests.firmware.models import PreparedCase
from tests.firmware.streams import session_of
from tests.firmware.variations import varied
from tests.testbed.programs import run

# These have each kind of model alone. The others have them all in one ensemble, and two alone.
_IN_FULL = ("regimes", "hours")
_EMULATED = ("regimes", "hours")


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    prepared = PreparedCase(request.param, tmp_path_factory.mktemp("case"))
    return request.param, prepared, prepared.specimens()


def assert_agrees(session, answers):
    differing, distances = session.misses(answers)
    assert not differing
    assert distances.max() <= 1e-3, session.labels[distances.argmax()]
    assert 20 < session.statuses.count("ok") < len(session.statuses)


def test_predictions_and_statuses_agree_under_the_sanitisers(case, tmp_path):
    name, prepared, specimens = case
    for specimen in specimens if name in _IN_FULL else [specimens[0], *specimens[-2:]]:
        device, _, networks = specimen.compile(tmp_path / specimen.name)
        session = session_of(prepared, specimen.model, networks)
        assert_agrees(session, device.on_host(session.script))


def test_a_candidates_count_from_its_genes_is_that_of_its_c(case, tmp_path):
    for specimen in (each for each in case[2] if each.counted):
        counts = specimen.compile(tmp_path / specimen.name)[1].footprint.counts
        assert specimen.counted.counts == pytest.approx(counts, rel=0.005)


def test_any_mix_of_options_builds_without_a_warning(case, tmp_path):
    _, prepared, specimens = case
    for number in np.append(prepared.rng.choice(len(specimens) - 1), len(specimens) - 1):
        device, _, _ = varied(specimens[number], prepared.rng).compile(tmp_path / str(number))
        run("cc", *WARNINGS, "-O1", "-c", "model.c", cwd=device.folder)
        assert (device.folder / "model.o").exists()


@pytest.mark.parametrize("name", _EMULATED)
def test_on_a_cortex_m4_they_agree_too_and_stay_within_their_counts(name, tmp_path):
    prepared = PreparedCase(name, tmp_path, seed=1)
    specimens = prepared.specimens()
    for specimen in specimens[-2:]:
        device, parts, networks = specimen.compile(tmp_path / specimen.name)
        session = session_of(prepared, specimen.model, networks)
        answers = device.emulated(session.script)
        assert_agrees(session, answers)
        counted, linked = specimen.counted or parts.footprint, device.took(answers)
        assert 1 <= counted.flash_bytes / linked.flash_bytes <= 1.15
        assert 1 <= counted.ram_bytes / linked.ram_bytes <= 1.15
