"""Custom trainers in a line of shell."""

import os
from pathlib import Path

from tests.support import manifest

REPORT = 'echo "{\\"loss\\": $1}" >> $SEARCHRUN_REPORT'
EPOCHS = "for e in $(seq $((SEARCHRUN_EPOCH + 1)) $SEARCHRUN_STOP_EPOCH); do"


def scripted(script, values=(1, 2), **changes):
    custom = {
        "command": ["sh", "-c", f"report() {{ {REPORT}; }}; {script}"],
        "genes": [{"name": "x", "values": list(values)}],
        "objectives": [{"name": "loss"}],
    }
    base = {"custom": custom, "search": {"algorithm": "random", "generations": 0}}
    return manifest("own", base, **changes)


def contents(folder):
    """Each name, with a link's target, or a file's content and permissions."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            name = str(path.relative_to(folder))
            if path.is_symlink():
                found[name] = str(path.readlink())
            else:
                found[name] = path.is_file() and (path.read_bytes(), path.stat().st_mode & 0o777)
    return found
