"""Tables as users save them."""

import gzip
import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.data.tables import reading
from tests.preparing import fingerprint, prepared

TASK = {"rul": {"unit": "Pump", "time": "When"}}


def fleet_frame():
    rng, lives = np.random.default_rng(0), [40, 55, 33, 61, 48]
    ages = np.concatenate([np.arange(life) for life in lives])
    return pd.DataFrame(
        {
            "Pump": np.repeat([f"p{number}" for number in (1, 2, 3, 4, 10)], lives),
            "When": [datetime(2024, 1, 1) + timedelta(days=int(age)) for age in ages],
            "Flow": (1200 + 8 * ages + rng.normal(0, 30, len(ages))).round(1),
            "Heat": (ages / 9 + rng.normal(size=len(ages)) - 2).round(2),
            "Mode": rng.choice(["low", "high"], len(ages)),
        }
    )


FRAME = fleet_frame()
CLEAN = FRAME.to_csv(index=False)


def dated(form):
    return lambda: FRAME.to_csv(index=False, date_format=form)


def grouped(text):
    return re.sub(r";1(\d{3},\d);", r";1.\1;", text)


SPELLINGS = {
    "semicolons and decimal commas": lambda: FRAME.to_csv(index=False, sep=";", decimal=","),
    "and thousands": lambda: grouped(FRAME.to_csv(index=False, sep=";", decimal=",")),
    "quoted decimal commas": lambda: FRAME.to_csv(index=False, decimal=","),
    "tabs": lambda: FRAME.to_csv(index=False, sep="\t"),
    "all quoted": lambda: FRAME.to_csv(index=False, quoting=1),
    "blanks after commas": lambda: CLEAN.replace(",", ", "),
    "a byte-order mark and CRLF": lambda: "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a title and comments": lambda: "Pumps, site 7\n# exported 2025\n\n" + CLEAN,
    "a row of units": lambda: CLEAN.replace("\n", "\n,,l/min,°C,\n", 1),
    "a footer": lambda: CLEAN + "\nExported by the historian\n",
    "empty rows": lambda: CLEAN.replace("\n", "\n\n,,,,\n"),
    "trailing separators": lambda: CLEAN.replace("\n", ",\n"),
    "capitals": lambda: CLEAN.upper(),
    "shuffled rows": lambda: FRAME.sample(frac=1, random_state=0).to_csv(index=False),
    "other columns first": lambda: FRAME.iloc[:, ::-1].to_csv(index=False),
    "pandas' index": lambda: FRAME.to_csv(),
    "day first": dated("%d.%m.%Y"),
    "month first with a time": dated("%m/%d/%y %I:%M %p"),
    "a month's name": dated("%d %b %Y"),
    "a zone": lambda: FRAME.assign(When=FRAME.When + timedelta(hours=2)).to_csv(
        index=False, date_format="%Y-%m-%dT%H:%M+02:00"
    ),
    "digits only": dated("%Y%m%d"),
    "Unix seconds": lambda: FRAME.assign(When=FRAME.When.map(lambda t: int(t.timestamp()))).to_csv(
        index=False
    ),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    (path := tmp_path_factory.mktemp("clean") / "fleet.csv").write_text(CLEAN)
    return fingerprint(path, **TASK)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fleet.csv"


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_as_users_save_it_has_the_clean_ones_fingerprint(clean, file, spelled):
    file.write_bytes(spelled().encode())
    assert fingerprint(file, **TASK) == clean


def test_other_formats_and_a_folder_have_it_too(clean, tmp_path):
    FRAME.to_parquet(tmp_path / "fleet.parquet")
    FRAME.to_excel(tmp_path / "fleet.xlsx", index=False, startrow=2)
    (tmp_path / "fleet.tsv.gz").write_bytes(gzip.compress(SPELLINGS["tabs"]().encode()))
    (tmp_path / "units").mkdir()
    for unit, rows in FRAME.groupby("Pump"):
        rows.to_csv(tmp_path / f"units/{unit}.csv", index=False)
    for path in tmp_path.iterdir():
        assert fingerprint(path, **TASK) == clean, path


def test_a_folders_file_names_are_its_units(tmp_path):
    for unit, rows in FRAME.groupby("Pump"):
        rows.drop(columns="Pump").to_csv(tmp_path / f"{unit}.csv", index=False)
    assert "p10" in "".join(prepared(tmp_path, rul={"time": "When"}).details.values())


def test_a_spreadsheets_day_counts_are_dates_in_a_column_that_is_called_so(file):
    frame, prints = FRAME.rename(columns={"When": "Date"}), set()
    for dates in (frame.Date, (frame.Date - datetime(1899, 12, 30)).dt.days):
        frame.assign(Date=dates).to_csv(file, index=False)
        prints.add(fingerprint(file, rul={"unit": "Pump"}))
    assert len(prints) == 1


def test_tags_and_values_are_pivoted(clean, file):
    FRAME.melt(["Pump", "When"], var_name="Tag").to_csv(file, index=False)
    assert fingerprint(file, {"pivot": {"tag": "Tag", "value": "value"}}, **TASK) == clean


@settings(max_examples=10)
@given(rows=st.integers(1, 300), decimal=st.sampled_from(".,"))
def test_chunks_make_no_difference_though_only_one_holds_text(tmp_path_factory, rows, decimal):
    file, marked = tmp_path_factory.mktemp("chunks") / "fleet.csv", FRAME.astype({"Heat": object})
    marked.loc[100, "Heat"] = None
    marked.astype({"Heat": float}).to_csv(file, index=False, sep=";", decimal=decimal)
    whole = fingerprint(file, **TASK)
    file.write_text(file.read_text().replace(";;", ";offline;"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "_CHUNK_ROWS", rows + 20)
        assert fingerprint(file, {"missingValues": ["offline"]}, **TASK) == whole


def with_cell(row, column, text):
    frame = FRAME.astype(str)
    frame.loc[row - 2, column] = text
    return frame.to_csv(index=False).encode()


EARLY = FRAME[FRAME.When.dt.day <= 12]
THOUSANDS = FRAME.assign(
    Flow=(FRAME.Flow - 300).astype(int).map("{:,}".format), Heat=FRAME.Heat.astype(int)
)


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (
            with_cell(212, "Heat", "?0.2"),
            r'row 212: "\?0.2" in column heat is not a number',
            {"missingValues": ["?0.2"]},
        ),
        (
            with_cell(9, "Flow", "-999.99"),
            'row 9: "-999.99" in column flow lies far',
            {"missingValues": [-999.99]},
        ),
        (with_cell(9, "Heat", "9999"), "row 9: .* in column heat lies far", {"missingValues": []}),
        (with_cell(9, "Heat", "inf"), "row 9: .* too large", {"missingValues": ["inf"]}),
        (
            EARLY.to_csv(index=False, date_format="%d/%m/%Y").encode(),
            "row 2: .* day or the month first",
            {"dateFormat": "%d/%m/%Y"},
        ),
        (
            THOUSANDS.to_csv(index=False, sep=";").encode(),
            "can be read in two ways",
            {"decimal": "."},
        ),
        (
            THOUSANDS.to_csv(index=False, sep=";").replace(",", ".").encode(),
            "decimals or thousands",
            {"decimal": ","},
        ),
        (
            CLEAN.replace("Heat", "Wärme").encode("cp1252"),
            "is not utf-8 text",
            {"encoding": "cp1252"},
        ),
        (CLEAN.encode("utf-16"), "is not utf-8 text", {"encoding": "utf-16"}),
        (
            with_cell(4, "When", "2024-01-02"),
            "is there twice for one unit",
            {"resample": {"every": "1d"}},
        ),
        (
            with_cell(7, "When", "2024-02-30"),
            'row 7: "2024-02-30" in column when is not a time',
            None,
        ),
        (with_cell(7, "When", ""), "row 7: an empty cell in column when", None),
        (with_cell(7, "Pump", ""), "row 7: an empty cell in column pump", None),
        (
            with_cell(7, "Heat", "1@5").replace(b"@", b","),
            "row 7: more cells than the header",
            None,
        ),
        (
            CLEAN.replace("When", "Date").encode(),
            r"no column When \(rul.time\); it has pump, date",
            None,
        ),
        (CLEAN.replace("Heat", "flow").encode(), "two columns called flow", None),
        (re.sub(r"-(\d\.\d+)", r"(\1)", CLEAN).encode(), "in column heat is not a number", None),
        (
            re.sub(r",-?[0-3]\.\d+,", ",off,", CLEAN).encode(),
            '"off" in column heat is not a number',
            {"missingValues": ["off"]},
        ),
        (b"", "fleet.csv", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_wrong_or_ambiguous_is_named_and_can_be_declared(file, content, message, remedy):
    file.write_bytes(content)
    with pytest.raises(UserError, match=message):
        prepared(file, **TASK)
    if remedy:
        assert "flow" in prepared(file, remedy, **TASK).details["Signals"]


def test_a_declared_marker_is_a_gap_and_never_a_number(file):
    file.write_bytes(with_cell(9, "Flow", ""))
    gappy = fingerprint(file, **TASK)
    file.write_bytes(with_cell(9, "Flow", "-999.99"))
    assert fingerprint(file, {"missingValues": [-999.99]}, **TASK) == gappy


def test_a_table_past_the_limits_or_of_no_known_kind_is_refused(file, monkeypatch):
    file.write_text(CLEAN)
    with pytest.raises(UserError, match="ending does not tell its format"):
        prepared(file.rename(other := file.with_suffix(".dat")), **TASK)
    with pytest.raises(UserError, match="cannot be read as parquet"):
        prepared(other, {"format": "parquet"}, **TASK)
    monkeypatch.setattr(reading, "MAX_CELLS", 1000)
    with pytest.raises(UserError, match="past the limit"):
        prepared(other, {"format": "csv"}, **TASK)
