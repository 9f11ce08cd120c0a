"""Refusing a file that no table could be, before a parser holds it in memory."""

from zipfile import ZipFile

from pandas.io.common import get_handle, infer_compression

from searchrun.api.base import UserError
from searchrun_trainer.data.files import MAX_BYTES, File

_MOST_LINE_BYTES = 2**20
_MOST_WORKBOOK_BYTES, _MOST_SHEET_BYTES = 200 * 2**20, 2 * 2**30
_MOST_GROWTH, _ALWAYS_UNPACKED = 200, 64 * 2**20


def check_text(file: File) -> None:
    """One quick pass over its bytes."""
    with (
        file.path.open("rb") as raw,
        get_handle(
            raw, "rb", compression=infer_compression(file.path, "infer"), is_text=False
        ) as opened,
    ):
        total = line = 0
        while block := opened.handle.read(_MOST_LINE_BYTES // 4):
            total += len(block)
            last_break = max(block.rfind(b"\n"), block.rfind(b"\r"))
            line = line + len(block) if last_break < 0 else len(block) - last_break
            if line > _MOST_LINE_BYTES:
                raise UserError(f"{file.name} has a line of over 1 MiB; give a table, a row a line")
            if total > MAX_BYTES:
                raise UserError(f"{file.name} unpacks to over {MAX_BYTES >> 30} GiB; export less")
            _check_growth(file, raw.tell(), total)


def check_workbook(file: File) -> None:
    size = file.path.stat().st_size
    with ZipFile(file.path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    if size > _MOST_WORKBOOK_BYTES or unpacked > _MOST_SHEET_BYTES:
        raise UserError(
            f"{file.name} is over {_MOST_WORKBOOK_BYTES >> 20} MiB, or unpacks to over "
            f"{_MOST_SHEET_BYTES >> 30} GiB; save it as CSV"
        )
    _check_growth(file, size, unpacked)


def _check_growth(file: File, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed):
        raise UserError(
            f"{file.name} unpacks to over {_MOST_GROWTH} times its size, as no readings do; "
            "if it is a table, give it as a plain CSV file"
        )
