"""Telling the rows that are notes, such as a footer or a repeated header, from those of data."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import pandas as pd

from searchrun_trainer.data.tables.layout import VALUE
from searchrun_trainer.portable.cells import name_of


def find_notes(chunk: pd.DataFrame) -> "pd.Index[int]":
    """The rows with no number and no time that are comments, repeat the header, or are one run of
    words which leaves the last column empty. Any other row is data, and is judged as such."""
    numbers = chunk.select_dtypes("number")
    candidates = chunk[numbers.isna().all(axis=1)]
    if isinstance((first := chunk.iloc[:, 0]).dtype, pd.StringDtype):
        texts = first.drop_duplicates()
        comments = chunk.index[first.isin(texts[texts.str.match(r"#(\s|$)", na=False)])]
    else:
        comments = chunk.index[:0]
    for name in chunk.columns.difference(numbers.columns):
        candidates = candidates[~candidates[name].astype("str").str.match(VALUE, na=False)]
    filled = candidates.notna().to_numpy()
    one_run = (filled[:, 1:] <= filled[:, :-1]).all(axis=1) & ~filled[:, -1]
    lone = filled.sum(axis=1) == 1
    headers = [_repeats_header(row, chunk.columns) for row in candidates.itertuples(index=False)]
    return comments.union(candidates.index[one_run | lone | np.array(headers, bool)])


def _repeats_header(cells: Iterable[object], names: Iterable[str]) -> bool:
    return all(
        pd.isna(cast(Any, cell)) or name_of(cell) == name
        for cell, name in zip(cells, names, strict=True)
    )
