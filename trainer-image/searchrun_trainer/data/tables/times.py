"""A table's time, from one column or several, however it is spelled."""

import warnings
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import Resample, TimeColumns, seconds
from searchrun_trainer.data.tables.table import Table
from searchrun_trainer.portable.arrays import Array

USUAL_NAMES = ("time", "cycle", "timestamp", "date")

_PARTS = ("year", "month", "day", "hour", "minute", "second")
_NUMERIC_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b(.*)$"
_NO_DATE = "is not a time that can be read; correct it, or set data.dateFormat"
_MONDAY = 4 * 86_400  # the first one of 1970
_SERIAL_OF_1970 = 25_569  # in a spreadsheet's count of days
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")


@dataclass(frozen=True)
class Times:
    values: Array
    """As they stand; dates as Unix seconds, taken to be UTC unless they say otherwise."""
    kind: Literal["number", "unix", "date"]

    @property
    def dated(self) -> bool:
        return self.kind != "number"


def as_list(time: TimeColumns | None) -> list[str]:
    return [time] if isinstance(time, str) else list(time or ())


def find_time_columns(table: Table, time: TimeColumns | None, field: str) -> list[str]:
    named = [table.find(name, field) for name in as_list(time)]
    usual = [name for name in USUAL_NAMES if name in table.columns]
    return named or (["date", "time"] if {"date", "time"} <= {*usual} else usual[:1])


def read_times(table: Table, columns: list[str]) -> Times:
    for column in columns:
        table.refuse(table.columns[column].isna(), column, "leaves its row without a time")
    first, cells = columns[0], table.columns[columns[0]]
    if pd.api.types.is_datetime64_any_dtype(cells) and len(columns) == 1:
        return _dated(table, first, pd.to_datetime(cells, utc=True))
    if not table.data.date_format and _is_numeric(cells):
        return _from_numbers(table, columns)
    texts = [table.columns[column].astype("str").str.strip() for column in columns]
    if len(texts) == 2 and _is_numeric(texts[1]) and not table.data.date_format:  # and an hour
        hours = 3600 * table.numbers(columns[1], measured=False)
        return Times(read_times(table, [first]).values + hours, "date")
    codes, distinct = pd.factorize(reduce(lambda left, right: left + " " + right, texts))
    dates = _from_text(pd.Series(distinct), table, first)
    return _dated(table, first, dates.iloc[codes])


def bin_starts(times: Times, resample: Resample, title: str) -> Array:
    if not times.dated:
        raise UserError(f"{title}: data.resample needs dates or Unix seconds as time")
    if resample.every.endswith("mo"):
        months = times.values.astype("datetime64[s]").astype("datetime64[M]").astype(int)
        months -= months % int(resample.every.removesuffix("mo"))
        return months.astype("datetime64[M]").astype("datetime64[s]").astype(float)
    length, offset = seconds(resample.every), _MONDAY * resample.every.endswith("w")
    return np.asarray((times.values - offset) // length * length + offset)


def aggregate(values: Array, bins: Array, resample: Resample) -> Array:
    """One value for each bin, in their order. A bin without a reading is a gap."""
    grouped = pd.Series(values).groupby(bins)
    return np.asarray(
        grouped.sum(min_count=1) if resample.how == "sum" else grouped.agg(resample.how)
    )


def _is_numeric(cells: "pd.Series[Any]") -> bool:
    sample = cells.head(100).astype("str").str.strip()
    return bool(sample.str.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?").mean() > 0.5)


def _from_numbers(table: Table, columns: list[str]) -> Times:
    first, *rest = (table.numbers(column, measured=False) for column in columns)
    table.refuse(np.isnan(first), columns[0], "leaves its row without a time")
    if rest:
        parts = {"day": 1} | dict(zip(_PARTS, (first, *rest), strict=False))
        dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce", utc=True)
        why = f"begins no date; give the time's columns in the order {', '.join(_PARTS)}"
        table.refuse(dates.isna() | (first < 1000), columns[0], why)
        return _dated(table, columns[0], dates)
    if first.min() >= 1800_01_01 and first.max() <= 2200_01_01 and not (first % 1).any():
        dates = pd.to_datetime(
            pd.Series(first).astype(int).astype(str), format="%Y%m%d", errors="coerce", utc=True
        )
        if dates.notna().all():
            return _dated(table, columns[0], dates)
    if "date" in columns[0] and first.min() > _SERIAL_OF_1970 and first.max() < 3 * _SERIAL_OF_1970:
        return Times(np.round((first - _SERIAL_OF_1970) * 86_400), "date")
    for per_second in (1, 1e3, 1e6, 1e9):  # from 1985 to 2096
        if first.min() >= 4.7e8 * per_second and first.max() <= 4e9 * per_second:
            return Times(first / per_second, "unix")
    return Times(first.astype(np.float64), "number")


def _from_text(texts: "pd.Series[Any]", table: Table, column: str) -> "pd.Series[Any]":
    if given := table.data.date_format:
        try:
            return pd.to_datetime(texts, format=given, errors="coerce", utc=True)
        except ValueError as error:
            raise UserError(f"data.dateFormat: {error}") from None
    numeric = texts.str.match(_NUMERIC_DATE)
    if numeric.any():
        texts = texts.mask(numeric, _year_first(texts[numeric], table, column))
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    # Without a year of four digits, or a day beside a month's name, the parser would guess.
    spelled_out = dates.isna() & texts.str.contains(r"\b\d{4}\b|^\d{1,2}\W[^\W\d]{3,}\W\d\d\b")
    with warnings.catch_warnings(action="ignore"):
        others = pd.to_datetime(texts[spelled_out], format="mixed", errors="coerce", utc=True)
    return dates.dt.as_unit("us").fillna(others.dt.as_unit("us"))


def _year_first(texts: "pd.Series[Any]", table: Table, column: str) -> "pd.Series[Any]":
    first, second, year, rest = (part for _, part in texts.str.extract(_NUMERIC_DATE).items())
    day_first, month_first = (part.astype(int).max() > 12 for part in (first, second))
    if day_first == month_first:
        cells = table.columns[column].astype("str").str.strip()
        example = "%d/%m/%Y or %m/%d/%Y"
        why = f"may give the day or the month first; set data.dateFormat, such as {example}"
        table.refuse(cells.str.match(_NUMERIC_DATE), column, why)
    day, month = (first, second) if day_first else (second, first)
    # Readings are of the past, so 49 is 1949.
    century = np.where(year.astype(int) > pd.Timestamp.now().year % 100, "19", "20")
    year = year.mask(year.str.len() == 2, century + year)
    return year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest


def _dated(table: Table, column: str, dates: "pd.Series[Any]") -> Times:
    table.refuse(dates.isna(), column, _NO_DATE)
    return Times((dates - _EPOCH).dt.total_seconds().to_numpy(), "date")
