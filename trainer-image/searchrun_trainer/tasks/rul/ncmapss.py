"""NASA's N-CMAPSS HDF5 files, read as Mo and Iacca read them."""

import h5py
import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.data.files import File
from searchrun_trainer.portable.arrays import Array, runs_of
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.tasks.rul.fleet import FleetConventions, FleetSource, one_life_each

MAX_ROWS = 20_000_000
SIGNALS = {
    "W": ("alt", "Mach", "TRA", "T2"),
    "X_s": (
        *("T24", "T30", "T48", "T50", "P15", "P2", "P21"),
        *("P24", "Ps30", "P40", "P50", "Nf", "Nc", "Wf"),
    ),
    "X_v": ("T40", "P30"),
}
_CONVENTIONS = FleetConventions(conditions=tuple(map(str.casefold, SIGNALS["W"])), usual_stride=50)
_BLOCK = 2**18


def read_ncmapss(file: File) -> FleetSource:
    try:
        with h5py.File(file.path, "r") as hdf:
            test = _read_fleet(hdf, "test") if "A_test" in hdf else None
            return FleetSource(file.name, _read_fleet(hdf, "dev"), _CONVENTIONS, test)
    except OSError:
        raise UserError(f"{file.name} is not a whole HDF5 file; check it and data.format") from None
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from None


def _read_fleet(hdf: h5py.File, part: str) -> Fleet:
    rows = len(_dataset(hdf, f"A_{part}"))
    if not 0 < rows <= MAX_ROWS:
        raise UserError(f"A_{part} has {rows:,} rows; between 1 and {MAX_ROWS:,} are allowed")
    names = tuple(name for group in SIGNALS.values() for name in group)
    signals = np.empty((rows, len(names)), np.float32)
    for group, wanted in SIGNALS.items():
        first = names.index(wanted[0])
        columns = _find_columns(hdf, group, wanted)
        _read_into(signals[:, first : first + len(wanted)], hdf, f"{group}_{part}", columns)
    labels = np.empty((rows, 3), np.float32)
    _read_into(labels[:, :2], hdf, f"A_{part}", _find_columns(hdf, "A", ("unit", "cycle")))
    _read_into(labels[:, 2:], hdf, f"Y_{part}", [0])
    units, cycles, life_left = labels.T
    lasts = [rows.stop - 1 for rows in runs_of(units)]
    if len(set(units[lasts])) < len(lasts):
        raise UserError(f"in A_{part}, a unit's rows do not stand together; sort them by unit")
    lives = one_life_each(units, cycles, life_left[lasts])
    return Fleet(tuple(map(str.casefold, names)), signals, cycles, lives, life_left)


def _dataset(hdf: h5py.File, name: str) -> h5py.Dataset:
    found = hdf.get(name)
    if not isinstance(found, h5py.Dataset) or not found.ndim:
        raise UserError(f"it has no dataset {name}, which every N-CMAPSS file has")
    return found


def _find_columns(hdf: h5py.File, group: str, wanted: tuple[str, ...]) -> list[int]:
    names = _dataset(hdf, f"{group}_var")[...].astype(str).ravel().tolist()
    if missing := [name for name in wanted if name not in names]:
        raise UserError(f"{group}_var does not list {', '.join(missing)}")
    return [names.index(name) for name in wanted]


def _read_into(target: Array, hdf: h5py.File, name: str, columns: list[int]) -> None:
    """In blocks, so that the file's float64 is never in memory whole."""
    table = _dataset(hdf, name)
    shaped = table.ndim == 2 and len(table) == len(target) and table.shape[1] > max(columns)
    if not shaped or table.dtype.kind not in "fiu":
        raise UserError(
            f"{name} holds {table.shape} of {table.dtype}, where {len(target):,} rows of at least "
            f"{max(columns) + 1} numbers are needed"
        )
    for start in range(0, len(target), _BLOCK):
        block = table[start : start + _BLOCK][:, columns]
        usable = np.abs(block) < 1e30
        if not usable.all():
            row, column = np.argwhere(~usable)[0]
            raise UserError(
                f"{name}[{start + row}, {columns[column]}] is {block[row, column]}, "
                "not a usable number"
            )
        target[start : start + _BLOCK] = block
