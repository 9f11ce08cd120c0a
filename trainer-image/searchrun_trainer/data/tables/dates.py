"""Dates in text, however they are spelled."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import OFFSET
from searchrun_trainer.portable.times import TimeError, WrittenTimes, iso_weeks
from searchrun_trainer.portable.zones import DAY, parse_offset

_NUMERIC_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b(.*)$"
_WITH_OFFSET = rf"^(.*\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?) ?({OFFSET})$"
_END_OF_DAY = r"[ T]24:00(?::00)?$"
_WEEK = r"(?i)^(\d{4})[-/ ]?W(\d\d?)$"
_QUARTER = r"(?i)^(?:(\d{4})[-/ ]?Q([1-4])|Q([1-4])[-/ ]?(\d{4}))$"
_NO_DATE = "is not a time that can be read; correct it, or set data.dateFormat"
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")


def parse_dates(columns: Sequence["pd.Series[Any]"], spelling: Spelling) -> WrittenTimes:
    """Several columns' texts are joined. Raises a TimeError."""
    if len(columns) == 1 and pd.api.types.is_datetime64_any_dtype(columns[0]):
        return _from_timestamps(columns[0])
    stripped = [column.astype("str").str.strip() for column in columns]
    codes, distinct = pd.factorize(reduce(lambda left, right: left + " " + right, stripped))
    try:
        written = _from_texts(pd.Series(distinct), spelling)
    except TimeError as error:
        raise TimeError(error.wrong[codes], str(error)) from None
    offsets = None if written.offsets is None else written.offsets[codes]
    return replace(written, values=written.values[codes], offsets=offsets)


def _from_timestamps(cells: "pd.Series[Any]") -> WrittenTimes:
    if not cells.dt.tz:
        return WrittenTimes(_seconds(cells.dt.tz_localize("UTC")))
    wall = _seconds(cells.dt.tz_localize(None).dt.tz_localize("UTC"))
    return WrittenTimes(wall, offsets=np.round(wall - _seconds(cells)))


def _from_texts(texts: "pd.Series[str]", spelling: Spelling) -> WrittenTimes:
    if texts.str.match(_WEEK).all():
        year, week = texts.str.extract(_WEEK).to_numpy(float).T
        return WrittenTimes(iso_weeks(year, week))
    offsets = None
    if texts.str.match(_WITH_OFFSET).any():
        bare, suffixes = (part for _, part in texts.str.extract(_WITH_OFFSET).items())
        texts, offsets = bare.fillna(texts), suffixes.fillna("").map(parse_offset).to_numpy(float)
    next_day = texts.str.contains(_END_OF_DAY).to_numpy()
    if next_day.any():
        texts = texts.mask(next_day, texts.str.replace("24:00", "00:00"))

    day_first = None
    if spelling.date_format:
        dates = _by_format(texts, spelling.date_format, offsets is not None)
    else:
        texts, day_first = _year_first(texts, spelling.day_first)
        dates = _by_spelling(texts)
    if dates.isna().any():
        raise TimeError(dates.isna().to_numpy(), _NO_DATE)
    return WrittenTimes(_seconds(dates) + DAY * next_day, offsets=offsets, day_first=day_first)


def _by_format(texts: "pd.Series[str]", form: str, had_offsets: bool) -> "pd.Series[Any]":
    form = re.sub(r" ?(%z|Z|UTC)$", "", form) if had_offsets else form
    try:
        return pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    except ValueError as error:
        raise UserError(f"data.dateFormat: {error}") from None


def _by_spelling(texts: "pd.Series[str]") -> "pd.Series[Any]":
    if texts.str.match(_QUARTER).any():
        texts = texts.str.replace(_QUARTER, r"\1\4Q\2\3", regex=True)
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    # Without a year of four digits, or a day beside a month's name, the parser would guess.
    plain = r"\b\d{4}(?:\b|Q)|^\d{1,2}\W[^\W\d]{3,}\W\d\d\b"
    spelled_out = texts[dates.isna() & texts.str.contains(plain)]
    with warnings.catch_warnings(action="ignore"):
        others = pd.to_datetime(spelled_out, format="mixed", errors="coerce", utc=True)
    return dates.dt.as_unit("us").fillna(others.dt.as_unit("us"))


def _year_first(
    texts: "pd.Series[str]", known: bool | None
) -> tuple["pd.Series[str]", bool | None]:
    """Dates such as 31/01/2024 as ISO dates, and whether their days came first."""
    numeric = texts.str.match(_NUMERIC_DATE)
    if not numeric.any():
        return texts, None
    first, second, year, rest = (
        part for _, part in texts[numeric].str.extract(_NUMERIC_DATE).items()
    )
    first_is_day, second_is_day = (bool(part.astype(int).max() > 12) for part in (first, second))
    if (first_is_day and second_is_day) or (
        not first_is_day and not second_is_day and known is None
    ):
        example = "%d/%m/%Y or %m/%d/%Y"
        why = f"may give the day or the month first; set data.dateFormat, such as {example}"
        raise TimeError(numeric.to_numpy(), why)
    day_first = first_is_day or (not second_is_day and bool(known))
    day, month = (first, second) if day_first else (second, first)
    # Readings are of the past, so 49 is 1949.
    century = np.where(year.astype(int) > pd.Timestamp.now().year % 100, "19", "20")
    year = year.mask(year.str.len() == 2, century + year)
    iso = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest
    return texts.mask(numeric, iso), day_first


def _seconds(dates: "pd.Series[Any]") -> Array:
    return np.asarray((dates - _EPOCH).dt.total_seconds())
