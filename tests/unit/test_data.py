from dataclasses import dataclass, field

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.data.dataset import FITTED, Dataset
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.pipeline import load_training_data
from searchrun_trainer.portable.rul.windows import RulWindow
from searchrun_trainer.portable.serialisation import to_json
from searchrun_trainer.tasks.rul import cmapss
from tests.instant import MemoryStore
from tests.preparing import prepared
from tests.support import cmapss_table, real_data, write_cmapss, write_ncmapss

LIVES = [40, 55, 140, 61, 48]


def split(uri, preset="default", task=None, **data):
    task = {"testFraction": 0, "folds": 1} | (task or {})
    return prepared(
        uri, {name: str(value) for name, value in data.items()}, preset=preset, rul=task
    )


def fingerprint(*arguments, **options):
    return split(*arguments, **options).training.save(MemoryStore())


@pytest.fixture
def training(tmp_path):
    return write_cmapss(tmp_path / "train.txt", cmapss_table(LIVES))


def test_cmapss_labels_count_down_to_failure_under_the_cap(training):
    dataset = split(training).training
    labels, signals = dataset.labels, dataset.inputs.signals
    assert labels.tolist() == [min(left, 125) for life in LIVES for left in range(life)[::-1]]
    assert len(signals) == 22
    assert not {"unit", "cycle", "setting3", "sensor1"} & set(signals)


def test_a_cmapss_test_unit_is_scored_at_its_last_row(training, tmp_path):
    test = write_cmapss(tmp_path / "test.txt", cmapss_table([5, 33], seed=1))
    (labels := tmp_path / "rul.txt").write_text("140 \n17 \n")
    scored = split(training, test_uri=test, test_labels_uri=labels).test
    assert (scored.last.tolist(), scored.labels.tolist()) == ([4, 37], [125, 17])
    write_cmapss(test, cmapss_table([5, 33], seed=1)[::-1])
    assert split(training, test_uri=test, test_labels_uri=labels).test.labels.tolist() == [125, 17]
    labels.write_text("140\n")
    with pytest.raises(UserError, match=r"rul.txt has 1 labels, but .*test.txt has 2 units"):
        split(training, test_uri=test, test_labels_uri=labels)


def test_validation_holds_out_whole_units_that_the_scaler_never_sees(training):
    dataset = split(training).training
    lives, held_out = dataset.lives, dataset.folds == 0
    assert not set(lives[held_out]) & set(lives[~held_out])
    seen = dataset.series[~held_out]
    assert seen.mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert seen.std(axis=0) == pytest.approx(0.5, abs=1e-5)

    table = cmapss_table(LIVES)
    table[held_out, 2:] *= 50
    changed = split(write_cmapss(training, table)).training
    assert to_json(changed.preprocessing) == to_json(dataset.preprocessing)
    assert to_json([changed.inputs, changed.regimes]) == to_json([dataset.inputs, dataset.regimes])


def test_the_paper_preset_splits_shuffled_windows_and_says_so(training):
    paper = split(training, "paper")
    series, lives, held_out = paper.training.series, paper.training.lives, paper.training.folds
    assert set(lives[held_out == 0]) == set(lives[held_out != 0])
    assert (held_out == 0).sum() == round(0.2 * sum(LIVES))
    assert (series.min(), series.max()) == pytest.approx((-1, 1))
    assert "sharing units with training" in paper.description


@given(st.integers(1, 40), st.integers(1, 7), st.integers(1, 9))
def test_a_window_holds_means_of_its_own_lifes_past_and_nothing_else(length, spacing, steps):
    form, last = RulWindow.of(steps, spacing, None, None), np.arange(length)
    own = form.channels(last[:, None].astype(float), last)
    windows = Windows(form.first_rows(5, 5 + last), 5 + last, last)
    gathered = windows.gather(np.vstack([np.full((5, 1), np.nan), own]), steps, spacing)
    for end, window in enumerate(gathered[..., 0]):
        ends = [max(end - spacing * back, min(spacing - 1, end)) for back in range(steps)][::-1]
        assert window == pytest.approx([np.mean(last[: n + 1][-spacing:]) for n in ends])


HEADER = " ".join(cmapss.COLUMNS) + "\n"
SPELLINGS = {
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "commas": lambda text: text.replace(" ", ","),
    "tabs": lambda text: text.replace(" ", "\t"),
    "semicolons and decimal commas": lambda text: text.replace(" ", ";").replace(".", ","),
    "spaces and decimal commas": lambda text: text.replace(".", ","),
    "a title and a header": lambda text: "Engines of 2008\n\n" + HEADER + text,
    "numbered columns": lambda text: " ".join(map(str, range(26))) + "\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "rows in another order": lambda text: "\n".join(text.splitlines()[::-1]),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_as_users_save_it_reads_as_the_clean_one(training, spell):
    clean = fingerprint(training)
    training.write_bytes(spell(training.read_text()).encode())
    assert fingerprint(training) == clean


def with_row(number, change):
    def spoil(text):
        rows = text.splitlines()
        rows[number - 1] = " ".join(change(rows[number - 1].split()))
        return "\n".join(rows).encode()

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            with_row(12, lambda row: [*row[:6], "n/a?", *row[7:]]),
            'row 12: "n/a." in column sensor2',
        ),
        (with_row(1, lambda row: ["?", *row[1:]]), 'row 1: "[?]" in column unit'),
        (with_row(3, lambda row: [*row[:-1], "1e99"]), "row 3: .* in column sensor21 is too large"),
        (with_row(9, lambda row: row[:20]), "row 9: fewer than 26 cells"),
        (with_row(9, lambda row: ["1", "8", *row[2:]]), "unit 1 has cycle 8 twice"),
        (lambda text: text.replace(" ", ",").replace("1,1,", "1,1,ca ", 1).encode(), 'row 1: "ca '),
        (
            lambda text: (HEADER.replace("unit cycle", "Cycle Unit") + text).encode(),
            "unit is in col",
        ),
        (lambda text: b"", "has no rows of numbers"),
        (lambda text: text.encode("utf-16"), "is not utf-8"),
        (lambda text: "\n".join(text.splitlines()[:40]).encode(), "at least 2 units"),
    ],
)
def test_a_malformed_cmapss_file_is_refused_with_the_cause(training, spoil, message):
    training.write_bytes(spoil(training.read_text()))
    with pytest.raises(UserError, match=f"train.txt.*{message}"):
        split(training)


def test_data_with_nothing_to_learn_is_refused(training):
    with pytest.raises(UserError, match=r"every training label is 0\.5"):
        split(training, task={"cap": 0.5, "stride": 37})
    table = cmapss_table(LIVES)
    table[:, 2:] = 1
    with pytest.raises(UserError, match="every signal is constant"):
        split(write_cmapss(training, table))


def test_a_missing_or_oversized_file_is_named(training):
    with pytest.raises(UserError, match=r"absent.txt: No such file"):
        split(training.with_name("absent.txt"))
    with training.open("ab") as file:
        file.truncate(cmapss.MAX_BYTES + 1)
    with pytest.raises(UserError, match="over 256 MiB"):
        split(training)


@pytest.fixture
def flights(tmp_path):
    return write_ncmapss(tmp_path / "ds02.h5", {2: 420, 5: 349, 10: 500}, {11: 260, 14: 100})


def test_ncmapss_gives_the_papers_signals_and_windows(flights):
    paper = split(flights, "paper")
    dataset, test = paper.training, paper.test
    assert dataset.inputs.signals[::6] == ("alt", "t48", "ps30", "t40")
    assert len(dataset.last) == 8 + 6 + 10
    assert test.last.tolist() == [49, 99, 149, 199, 249, 309, 359]
    with h5py.File(flights) as hdf:
        raw = np.hstack([hdf["W_test"], hdf["X_s_test"], hdf["X_v_test"][:, :2]])
        assert test.labels.tolist() == hdf["Y_test"][test.last, 0].tolist()
    np.testing.assert_allclose(test.readings, raw, atol=1e-5)


def test_ncmapss_test_units_do_not_reach_the_training_data(flights):
    before = fingerprint(flights)
    with h5py.File(flights, "r+") as hdf:
        hdf["W_test"][...] = 1e6
    assert fingerprint(flights) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda hdf: hdf.pop("X_v_dev"), "no dataset X_v_dev"),
        (lambda hdf: hdf["W_var"].__setitem__(1, b"Speed"), "W_var does not list Mach"),
        (lambda hdf: hdf["X_s_dev"].__setitem__((7, 2), np.nan), r"X_s_dev\[7, 2\] is nan"),
        (lambda hdf: hdf["A_dev"].__setitem__((1000, 0), 2), "do not stand together"),
        (lambda hdf: (hdf.pop("Y_dev"), hdf.copy("Y_test", "Y_dev")), r"Y_dev holds \(360, 1\)"),
    ],
)
def test_a_malformed_ncmapss_file_is_refused_with_the_cause(flights, spoil, message):
    with h5py.File(flights, "r+") as hdf:
        spoil(hdf)
    with pytest.raises(UserError, match=f"ds02.h5: .*{message}"):
        split(flights)


def test_a_cut_ncmapss_file_is_refused(flights):
    flights.write_bytes(flights.read_bytes()[:100_000])
    with pytest.raises(UserError, match="is not a whole HDF5 file"):
        split(flights)


def test_the_builtin_fleet_is_called_simulated_and_survives_the_store():
    fleet, store = split("builtin:fleet"), MemoryStore()
    name = fleet.training.save(store)
    assert "simulated" in fleet.description
    assert load_training_data(store, name).save(store) == name == fingerprint("builtin:fleet")


@pytest.mark.parametrize(
    ("name", "rows", "tested"), [("FD001", 20_631, 100), ("FD002", 53_759, 259)]
)
def test_nasas_files_are_read_whole(name, rows, tested):
    train, test, labels = (
        real_data(f"cmapss/{part}_{name}.txt") for part in ("train", "test", "RUL")
    )
    nasa = split(train, test_uri=test, test_labels_uri=labels)
    assert len(nasa.training.series) == rows
    assert nasa.test.labels.tolist() == np.minimum(np.loadtxt(labels), 125).tolist()
    assert len(nasa.test.last) == tested


def test_a_fingerprint_ignores_the_last_digits_of_fits_and_of_nothing_else():
    @dataclass(frozen=True)
    class Example(Dataset):
        origin: float
        weights: tuple[float, ...] = field(metadata=FITTED)

        task = "example"

    def name(origin, fit):
        return Example(origin, (fit, -1e-17 * fit)).save(MemoryStore())

    assert name(1.7e9, 0.3) == name(1.7e9, 0.1 + 0.2)
    assert len({name(1.7e9, 0.3), name(1.7e9 + 1, 0.3), name(1.7e9, 0.301)}) == 3
