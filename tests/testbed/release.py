"""Builds the first release's images from the repository's history, beside today's."""

import shutil

from tests.testbed.images import build_project
from tests.testbed.programs import CACHE, ROOT, run

RELEASE = "eb5d7ab"
RELEASED_SOURCE = CACHE / RELEASE

if __name__ == "__main__":
    shutil.rmtree(RELEASED_SOURCE, ignore_errors=True)
    RELEASED_SOURCE.mkdir()
    run("git", "archive", "--output", archive := CACHE / "source.tar", RELEASE, cwd=ROOT)
    run("tar", "--extract", "--file", archive, "--directory", RELEASED_SOURCE)
    build_project(RELEASED_SOURCE, RELEASE, RELEASED_SOURCE / "images")
