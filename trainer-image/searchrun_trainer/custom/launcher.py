"""`python -m searchrun_trainer.custom.launcher FOLDER`, in a custom trainer's init container.

The user's image may have no Python, or another C library. So this copies all that a worker needs
into a volume, down to the dynamic loader, and the user's container runs the worker from there.
"""

import re
import shutil
import ssl
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

_UNUSED = shutil.ignore_patterns(
    "*-packages", "test", "config-*", "idlelib", "ensurepip", "tkinter", "lib2to3"
)


def install(folder: Path) -> None:
    for name in ("searchrun_trainer.__main__", "searchrun_trainer.custom.requests"):
        import_module(name)
    ssl.create_default_context()  # loads the libraries that TLS needs

    standard = Path(sysconfig.get_path("stdlib"))
    modules = folder / "lib" / standard.name
    shutil.copytree(
        standard, modules, ignore=_UNUSED, ignore_dangling_symlinks=True, dirs_exist_ok=True
    )
    imported = {name.partition(".")[0] for name in sys.modules}
    for name in imported - sys.stdlib_module_names - {"__main__"}:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and Path(file).stem == "__init__":
            shutil.copytree(Path(file).parent, modules / name, dirs_exist_ok=True)
        elif file:
            shutil.copy(file, modules)

    (folder / "bin").mkdir(exist_ok=True)
    shutil.copy(sys.executable, folder / "bin/python")
    loaded = re.findall(r"/\S+\.so[.\d]*$", Path("/proc/self/maps").read_text(), re.M)
    for path in map(Path, set(loaded)):
        if path.name.startswith("ld-"):
            shutil.copy(path, folder / "loader")
        elif path.name.startswith("lib"):  # under each name by which it may be asked for
            for alias in path.parent.glob(f"{path.name.partition('.so')[0]}.so*"):
                shutil.copy(alias, folder / "lib")


if __name__ == "__main__":
    install(Path(sys.argv[1]))
