"""A finished run's own copy of each front member's artifacts."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from searchrun.api.requests import Finalist
from searchrun.store.base import Store
from searchrun.store.tree import put_tree, scan
from searchrun_trainer.custom.checkpoints import ARTIFACTS, load


def publish(member: Finalist, store: Store, prefix: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        if not (loaded := load(store, member.checkpoint, folder)):
            raise store.lost(member.checkpoint)
        artifacts = folder / ARTIFACTS
        for entry in loaded.listing.entries:
            if entry.kind == "link" and Path(entry.name).is_relative_to(ARTIFACTS):
                _copy_in(folder / entry.name, artifacts)
        artifacts.mkdir(exist_ok=True)
        if not os.path.lexists(genes := artifacts / "genes.json"):
            genes.write_text(json.dumps(member.genes))

        listing = scan(artifacts)
        earlier = [
            omission.replace(name=omission.name.removeprefix(f"{ARTIFACTS}/"))
            for omission in loaded.listing.left_out
            if Path(omission.name).is_relative_to(ARTIFACTS)
        ]
        put_tree(store, prefix, artifacts, listing.replace(left_out=(*earlier, *listing.left_out)))


def _copy_in(link: Path, artifacts: Path) -> None:
    """What it names in the checkpoint's folder, which is not exported, takes its place."""
    end = Path(os.path.realpath(link))
    if end.exists() and not (end.is_relative_to(artifacts) or link.is_relative_to(end)):
        link.unlink()
        if end.is_dir():
            shutil.copytree(end, link, symlinks=True)
        else:
            shutil.copy2(end, link)
