"""What the images are built with, where no test can run the outcome."""

import re

import pytest
from packaging.version import Version

from tests.testbed.programs import ROOT, run


@pytest.mark.parametrize(
    ("variables", "platforms"),
    [
        ([], []),
        (["REGISTRY=registry.example.com"], ["linux/amd64"] * 4),
        (["REGISTRY=registry.example.com", "PLATFORM=linux/arm64"], ["linux/arm64"] * 4),
    ],
)
def test_images_for_a_registry_are_for_amd64_unless_told(variables, platforms):
    commands = run("make", "--dry-run", "images", "image-cuda", *variables, cwd=ROOT)
    assert re.findall(r"--platform (\S+)", commands) == platforms


def test_the_locked_cudnn_still_knows_the_v100():
    (locked,) = re.findall(r"nvidia-cudnn-cu12==(\S+)", (ROOT / "constraints.txt").read_text())
    assert Version(locked) < Version("9.11")
