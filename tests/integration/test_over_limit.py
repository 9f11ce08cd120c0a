"""Small files that would unpack to gigabytes are refused in little memory."""

import json
import resource
import zlib
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.support import manifest, searchrun

ONE_GIB = partial(resource.setrlimit, resource.RLIMIT_DATA, (2**30, 2**30))


def refusal(spec):
    done = searchrun("validate", spec, preexec_fn=ONE_GIB, timeout=60)
    assert done.returncode == 2
    return done.stderr


def gzip_bomb(start, filling):
    """8 GiB, as one member of a gzip file after another."""
    return zlib.compress(start, wbits=31) + 1024 * zlib.compress(
        filling * (2**23 // len(filling)), wbits=31
    )


@pytest.mark.parametrize(
    ("start", "filling", "cause"),
    [
        (b"", b"1", "has a line of over 1 MiB"),
        (b"unit,cycle,x\n" + b"1,1,1\n" * 2000, b"1,", "has a line of over 1 MiB"),
        (b"unit,cycle,x\n1,1,1\n", b"\n", "unpacks to over 200 times its size"),
        (b'unit,cycle,x\n1,1,"', b"open\n", "unpacks to over 200 times its size"),
    ],
    ids=["one line", "a late line", "empty lines", "an open quote"],
)
def test_a_compressed_table(tmp_path, start, filling, cause):
    (tmp_path / "fleet.csv.gz").write_bytes(gzip_bomb(start, filling))
    (spec := tmp_path / "run.yaml").write_text(json.dumps(manifest(data={"uri": "fleet.csv.gz"})))
    assert cause in refusal(spec)


def test_a_workbook(tmp_path):
    with ZipFile(tmp_path / "fleet.xlsx", "w", ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 80 * 2**20)
    (spec := tmp_path / "run.yaml").write_text(json.dumps(manifest(data={"uri": "fleet.xlsx"})))
    assert "unpacks to over 200 times" in refusal(spec)


@pytest.mark.parametrize("level", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_nested_aliases(tmp_path, level):
    lines = [f"a{n + 1}: &a{n + 1} {level.format(f'*a{n}')}" for n in range(20)]
    (spec := tmp_path / "run.yaml").write_text("\n".join(["a0: &a0 {k: v}", *lines, "spec: *a20"]))
    assert "its aliases expand to over 2 MiB" in refusal(spec)


@pytest.mark.parametrize("text", ["spec: &own [*own]", "spec: " + "[" * 500], ids=["own", "deep"])
def test_nesting_without_end(tmp_path, text):
    (spec := tmp_path / "run.yaml").write_text(text)
    assert "nested too deeply" in refusal(spec)
