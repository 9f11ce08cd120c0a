"""From one tag and one value a row to one column a tag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.tables.reading import MAX_CELLS, MAX_COLUMNS
from searchrun_trainer.data.tables.table import FILE_SHIFT, FrameTable
from searchrun_trainer.portable.cells import label_of, name_of


def pivoted(table: FrameTable, data: Data, keys: Sequence[str], optional: bool) -> FrameTable:
    """A row for each file and each value of the `keys`: the time, and the unit if there is one.

    If that is `optional`, a table that has no tags is taken to be pivoted already.
    """
    pivot = data.pivot
    if not pivot or (optional and name_of(pivot.tag) not in table.names):
        return table
    tag = table.find(pivot.tag, "data.pivot.tag")
    value = table.find(pivot.value, "data.pivot.value")
    tags, names = table.text(tag)
    table.refuse(tags < 0, tag, "leaves its value without a tag")
    frame = pd.DataFrame(
        {key: table.columns[key] for key in keys} | {0: table.places >> FILE_SHIFT}
    )
    rows = frame.groupby(list(frame), sort=False, dropna=False).ngroup()
    repeats = rows.groupby([rows, tags]).cumcount()
    if not data.resample:
        table.refuse(repeats > 0, tag, "has a second value at that time; set data.resample")
    rows = rows.groupby([rows, repeats], sort=False).ngroup()
    firsts = np.unique(rows, return_index=True)[1]
    if len(names) > MAX_COLUMNS or len(names) * len(firsts) > MAX_CELLS:
        raise UserError(f"{table.name}: {len(names):,} tags at {len(firsts):,} times are too many")

    columns = {key: table.columns[key].iloc[firsts].reset_index(drop=True) for key in keys}
    for name, (_, cells) in zip(
        names, table.columns[value].set_axis(rows).groupby(tags), strict=True
    ):
        columns.setdefault(label_of(name), cells.reindex(range(len(firsts))))
    return replace(table, columns=columns, places=table.places[firsts])
