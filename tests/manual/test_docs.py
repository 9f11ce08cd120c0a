"""The docs' examples. `sh` and `python` blocks are run; `console` blocks need more than this."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from searchrun.api.resource import SearchRun
from tests.support import manifest
from tests.testbed.programs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "python")], ids=lambda p: p.name
)
def test_a_pages_commands_run_in_order(page, tmp_path):
    for folder in ("examples", "manifests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, text in blocks(page, "sh", "python"):
        command = ["sh", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_specs_are_valid_and_its_links_lead_somewhere(page):
    for _, text in blocks(page, "yaml"):
        if "spec" in (document := yaml.safe_load(text)):
            SearchRun.model_validate(manifest(**document["spec"]), by_name=False, by_alias=True)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]
