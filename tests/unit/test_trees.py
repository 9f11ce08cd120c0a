"""A custom trainer's folders, on their way through the store."""

import io
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.client.export import fetch_folder
from searchrun.store.base import BadRecordError, LostError
from searchrun.store.tree import get_tree, put_tree, scan
from searchrun_trainer.custom import checkpoints
from tests.instant import MemoryStore
from tests.scripts import contents

names = st.sampled_from(
    ["a", "модель.bin", "данные.bin", "epoch=3.ckpt", ".zarray", "-x", "a b", "a\\b", "a_b", "\n"]
)
paths = st.lists(names, min_size=1, max_size=3).map("/".join)
routes = st.lists(st.sampled_from(["a", "b", "..", ".", ""]), min_size=1, max_size=4).map("/".join)


def through_keys(store, source, target):
    put_tree(store, "model", source, scan(source))
    return get_tree(store, "model", target)


def through_a_checkpoint(store, source, target):
    checkpoints.save(source, [[1]], store, "key")
    return checkpoints.load(store, "key", target).listing


both_ways = pytest.mark.parametrize("carry", [through_keys, through_a_checkpoint])


@both_ways
@given(st.dictionaries(paths, st.sampled_from([0o600, 0o644, 0o755, "folder"]) | paths))
def test_what_was_written_comes_back(carry, written):
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as target:
        source, target = Path(source), Path(target)
        for number, (name, what) in enumerate(written.items()):
            with suppress(OSError):  # another has taken the name
                (path := source / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(what, int):
                    path.write_text(name)
                    path.chmod(what)
                elif what == "folder":
                    path.mkdir()
                else:
                    path.symlink_to(what)
                os.utime(path, ns=(number, number), follow_symlinks=False)
        assert carry(MemoryStore(), source, target).left_out == ()
        assert contents(target) == contents(source)
        assert scan(target) == scan(source)


@both_ways
def test_what_cannot_be_kept_is_named_and_an_absolute_link_within_still_works(carry, tmp_path):
    (source := tmp_path / "source").mkdir()
    (target := tmp_path / "target").mkdir()
    (tmp_path / "secret").write_text("secret")
    (source / "best").write_text("weights")
    (source / "latest").symlink_to(source / "best")
    (source / "out").symlink_to("../secret")
    os.mkfifo(source / "pipe")
    (source / os.fsdecode(b"\xff")).touch()
    left_out = carry(MemoryStore(), source, target).left_out
    assert [omission.name for omission in left_out] == ["out", "pipe", "\ufffd"]
    assert contents(target) == {"best": contents(source)["best"], "latest": "best"}


@given(st.lists(st.tuples(routes, st.sampled_from(["file", "folder", "link"]), routes), max_size=4))
def test_no_listing_reaches_outside_its_folder(entries):
    store = MemoryStore()
    listed = [{"name": name, "kind": kind, "target": target} for name, kind, target in entries]
    store.put("model.json", json.dumps({"entries": listed}).encode())
    store.content |= {f"model/{name}": b"x" for name, _, _ in entries}
    with tempfile.TemporaryDirectory() as top:
        (folder := Path(top, "1/2/3/4/5")).mkdir(parents=True)
        with suppress(BadRecordError, OSError):
            get_tree(store, "model", folder)
        for name in contents(top):
            end = Path(os.path.realpath(Path(top, name)))
            assert end.is_relative_to(folder) or folder.is_relative_to(Path(top, name))


def test_a_checkpoint_of_format_1_opens(tmp_path):
    store, file = MemoryStore(), io.BytesIO()
    with ZipFile(file, "w") as archive:
        archive.mkdir("artifacts")
        archive.writestr("checkpoint/x", "3")
        archive.writestr("reports.json", "[[0.5]]")
    store.put("key", file.getvalue())
    assert checkpoints.load(store, "key", tmp_path).reports == [[0.5]]
    assert sorted(contents(tmp_path)) == ["artifacts", "checkpoint", "checkpoint/x"]


def test_an_export_that_misses_a_file_leaves_nothing(tmp_path):
    store = MemoryStore()
    for name in "ab":
        (tmp_path / name).touch()
    put_tree(store, "model", tmp_path, scan(tmp_path))
    store.delete("model/b")
    with pytest.raises(LostError, match="model/b has been removed"):
        fetch_folder(store, "model", tmp_path / "out")
    assert not (tmp_path / "out").exists()
