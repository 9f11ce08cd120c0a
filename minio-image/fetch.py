"""Installs conda-forge packages on a machine without conda: `fetch.py PREFIX PACKAGE...`"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def fetch(prefix: str, packages: list[str]) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's threads can outlive the interpreter, and crash its exit
