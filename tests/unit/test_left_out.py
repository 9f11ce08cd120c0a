"""Nothing is left out of a file unsaid, and no row of data is taken for a note."""

import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.files import fetch_files
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.portable.omissions import Omissions
from tests.preparing import fingerprint, prepared
from tests.support import cmapss_table, write_cmapss
from tests.unit.test_tables import CLEAN, FRAME, TASK

NOTES = ["", "", "Exported by the historian", "Page 2 of 3", "# a comment", "1) estimated"]


def table_of(path, named=()):
    with fetch_files(str(path), omissions := Omissions()) as files:
        return read_table(str(path), files, Data(uri=str(path)), omissions, named), omissions


@given(
    separator=st.sampled_from(",;\t|"),
    named=st.sampled_from([(), ("unit", "time")]),
    time=st.sampled_from(["2024-03-{:02}", "Mar {} 2024", "{}", "{}.03.2024 10:00"]),
    notes=st.lists(st.tuples(st.integers(0, 28), st.sampled_from([*NOTES, "header"]))),
    count=st.integers(3, 28),
)
def test_rows_read_and_rows_reported_add_up_to_the_files(
    tmp_path_factory, separator, named, time, notes, count
):
    header = separator.join(["unit", "time", "level", "note"])
    rows = [separator.join([f"Pump {n}", time.format(n + 1), f"{n}.25", ""]) for n in range(count)]
    lines = [header, *rows]
    for place, note in notes[: count // 2]:
        if place == 0 and note != "header":
            lines.insert(0, note or "Site 7")
        else:
            lines.insert(lines.index(rows[2]) + 1 + place, header if note == "header" else note)
    path = tmp_path_factory.mktemp("rows") / "log.csv"
    path.write_text("".join(f"{line}\n" for line in lines))
    table, omissions = table_of(path, named)
    assert table.text("unit")[1] == [f"Pump {n}" for n in range(count)]
    assert 1 + len(table.places) + sum(omission.count for omission in omissions) == len(lines)


def test_a_log_whose_rows_are_mostly_words_is_read_to_its_end(tmp_path):
    rows = [f"Pump {n},2024-03-{n:02},failure," for n in range(1, 29)]
    (path := tmp_path / "log.csv").write_text("\n".join(["unit,time,event,note", *rows, "The end"]))
    table, (omission,) = table_of(path, ["event"])
    assert len(table.places) == 28
    assert str(omission) == f"{path}: 1 row: a title or a note (row 30)"


def test_first_rows_without_readings_are_data_and_no_header(tmp_path):
    rows = [f"2024-03-{n:02},{'NA,off,NA' if n < 9 else '1.5,2,3'}" for n in range(1, 29)]
    (path := tmp_path / "log.csv").write_text("\n".join(["day,a,b,c", *rows]))
    table, _ = table_of(path)
    assert (list(table.columns), len(table.places)) == (["day", "a", "b", "c"], 28)


def test_rows_of_data_above_the_header_are_refused(tmp_path):
    header, *rows = CLEAN.splitlines()
    (path := tmp_path / "f.csv").write_text("\n".join([*rows[:5], header, *rows[5:]]))
    with pytest.raises(UserError, match="row 1: it looks like data, but the table begins in row 7"):
        prepared(path, **TASK)


def test_columns_and_sheets_that_are_not_used_are_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "f.xlsx") as book:
        FRAME.assign(Site=3).to_excel(book, sheet_name="Readings", index=False)
        FRAME.to_excel(book, sheet_name="Old")
    assert [
        str(omission).removeprefix(f"{path}: ") for omission in prepared(path, **TASK).omissions
    ] == [
        "1 sheet: not data.sheet (Old)",
        "1 column: constant (site)",
    ]


@pytest.mark.parametrize("partitions", [None, ["Pump"]])
def test_a_folder_from_spark_is_read_with_or_without_partitions(tmp_path, partitions):
    FRAME.to_csv(tmp_path / "clean.csv", index=False)
    (folder := tmp_path / "spark").mkdir()
    target = folder if partitions else folder / "part-00000.snappy.parquet"
    FRAME.to_parquet(target, partition_cols=partitions)
    (folder / "_SUCCESS").touch()
    assert fingerprint(folder, **TASK) == fingerprint(tmp_path / "clean.csv", **TASK)


def test_a_gzipped_cmapss_file_is_the_same(tmp_path):
    plain = write_cmapss(tmp_path / "train.txt", cmapss_table([40, 55, 70, 61, 48]))
    (packed := tmp_path / "train.txt.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert fingerprint(packed) == fingerprint(plain)


def test_a_line_break_in_the_first_rows_quotes_loses_no_row(tmp_path):
    rows = [f"Pump {n},seal,2024-03-{n:02},failure" for n in range(1, 9)]
    rows[0] = rows[0].replace("seal", '"seal,\nand shaft"')
    (path := tmp_path / "log.csv").write_text("\n".join(["unit,part,time,event", *rows]))
    table, omissions = table_of(path, ["event"])
    assert (len(table.places), list(omissions)) == (8, [])


def test_a_nul_after_the_last_row_changes_nothing(tmp_path):
    (clean := tmp_path / "clean.csv").write_text(CLEAN)
    (padded := tmp_path / "padded.csv").write_text(CLEAN + "\0\0")
    assert fingerprint(padded, **TASK) == fingerprint(clean, **TASK)
