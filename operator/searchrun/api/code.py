"""The files that a custom trainer's command runs, so that an edit is noticed."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from searchrun.api.data import hash_files

_SHELL = (".sh", ".bash")
_OTHER_CODE = (".py", ".ipynb", ".r", ".jl", ".js", ".lua", ".pl", ".rb", ".jar")
_SETTINGS = (".yaml", ".yml", ".toml", ".cfg", ".ini", ".gin")
_WORD = re.compile(r"""[^\s"'`=;&|<>()]+""")
_REDIRECTION = re.compile(r">+\s*\S+")


def hash_code(command: Sequence[str], folder: Path) -> dict[str, str]:
    """By path from `folder`: the scripts and settings that the command names, those that its shell
    scripts name, and the modules beside them that its Python imports."""
    waiting = [*_named(list(command), folder)]
    for argument in command:
        waiting += _named_in_shell(argument, folder)
        waiting += _imported(argument, folder, [folder])
    roots = list(dict.fromkeys([folder, *(path.parent for path in waiting)]))
    hashes: dict[str, str] = {}
    while waiting:
        path = waiting.pop()
        if (name := os.path.relpath(path, folder)) in hashes:
            continue
        hashes[name] = hash_files(path)[:16]
        if path.suffix in _SHELL:
            scripts = list(_named_in_shell(path.read_text("utf-8", "replace"), folder))
            roots += [script.parent for script in scripts]
            waiting += scripts
        elif path.suffix == ".py":
            waiting += _imported(path.read_bytes(), path.parent, roots)
    return dict(sorted(hashes.items()))


def _named_in_shell(text: str, folder: Path) -> Iterator[Path]:
    return _named(_WORD.findall(_REDIRECTION.sub("", text)), folder)


def _named(words: list[str], folder: Path) -> Iterator[Path]:
    for before, word in pairwise(["", *words]):
        path = folder / word
        if before == "-m":
            yield from _module_files([*word.split("."), "__main__"], folder)
        elif os.path.isfile(path):  # noqa: PTH113 - a long word is no error here
            is_program = word.startswith("./") and not path.suffix and os.access(path, os.X_OK)
            if is_program or path.suffix.lower() in (*_SHELL, *_OTHER_CODE, *_SETTINGS):
                yield path


def _imported(source: str | bytes, package: Path, roots: Sequence[Path]) -> Iterator[Path]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module, level = getattr(node, "module", None), getattr(node, "level", 0)
            for root in [package.joinpath(*[".."] * (level - 1))] if level else roots:
                for alias in node.names:
                    name = f"{module}.{alias.name}" if module else alias.name
                    yield from _module_files(name.split("."), root)


def _module_files(parts: list[str], root: Path) -> Iterator[Path]:
    """With those of the packages above it."""
    for part in parts:
        yield from filter(os.path.isfile, [root / f"{part}.py", root / part / "__init__.py"])
        root /= part
