"""Fetches the servers and tools from conda-forge, once, into the user's cache."""

import fcntl
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from searchrun.api.base import digest

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "searchrun-tests")

CONTROL_PLANE = (
    *("kubernetes-server=1.34", "kubernetes-client=1.34"),
    *("etcd", "kubernetes-helm=4", "minio-server"),
)
NODE = ("kubernetes-node=1.34", "coredns")
HELM_3 = ("kubernetes-helm=3",)
PROMETHEUS = ("prometheus",)
SEAWEEDFS = ("seaweedfs=4",)


@cache
def fetch(packages=CONTROL_PLANE):
    """The folder that holds the packages' programs."""
    prefix = CACHE / f"programs-{digest(packages)}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            script = ROOT / "minio-image/fetch.py"
            subprocess.run([sys.executable, script, prefix, *packages], check=True)
            (prefix / "complete").touch()
    return prefix / "bin"


def run(*command, **options):
    """The command's output. A failure raises an error that shows what the command said."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise CommandError(f"{' '.join(done.args)}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


class CommandError(Exception):
    pass
