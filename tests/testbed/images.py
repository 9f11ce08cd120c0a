"""Builds the project's images without Docker or a registry, on a base made from Debian's packages.

Needs root on Debian 12. Run as a module, it also fetches all else that `isolate.sh` cuts off.
"""

import os
import shutil
import tempfile
from pathlib import Path

from tests.testbed.programs import CACHE, NODE, ROOT, fetch, run

ARCHIVES = CACHE / "images"
RUNTIME = CACHE / "runtime"
IMAGES = {"operator": "operator", "trainer": "trainer-image", "minio": "minio-image"}
TAG = "0.1.0"
PAUSE, BUSYBOX = "localhost/pause:0", "localhost/busybox:0"

_BASE = "localhost/base:0"
_TOOLS = ("buildah", "catatonit", "iproute2", "mmdebstrap", "nftables")
_RUNTIME = ("containerd", "runc", "containernetworking-plugins")
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def buildah(*arguments):
    storage = ("--root", CACHE / "buildah", "--runroot", CACHE / "buildah-run")
    return run("unshare", "--mount", "buildah", *storage, "--storage-driver=overlay", *arguments)


def image_name(name, tag=TAG):
    return f"localhost/searchrun-{name}:{tag}"


def install_tools():
    """The runtime is unpacked, not installed, so that no system service starts."""
    if RUNTIME.exists() and all(map(shutil.which, ("buildah", "catatonit", "mmdebstrap", "nft"))):
        return
    run("apt-get", "update")
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    run("apt-get", "install", "--yes", "--no-install-recommends", *_TOOLS, env=unattended)
    (unpacked := CACHE / "unpacking").mkdir(parents=True, exist_ok=True)
    run("apt-get", "download", *_RUNTIME, cwd=unpacked)
    for package in unpacked.glob("*.deb"):
        run("dpkg", "--extract", package, unpacked)
    shutil.rmtree(RUNTIME, ignore_errors=True)
    unpacked.rename(RUNTIME)


def make_base():
    """Like the Dockerfiles' default base: Debian without documentation, and Python with venv."""
    if _BASE in buildah("images", "--format", "{{.Name}}:{{.Tag}}").split():
        return
    sources = next(filter(Path.exists, map(Path, _SOURCES)))
    skipped = [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")]
    packages = "--include=python3,python3-venv,ca-certificates,libstdc++6,passwd"
    archive = CACHE / "base.tar"
    without_perl = "--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr"
    command = ("mmdebstrap", "--variant=essential", packages, without_perl, *skipped, "bookworm")
    run("unshare", "--mount", *command, archive, sources)
    _commit(_BASE, archive, "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
    archive.unlink()


_SOURCES = ("/etc/apt/sources.list.d/debian.sources", "/etc/apt/sources.list")


def _commit(name, content, *configuration):
    container = buildah("from", "scratch").strip()
    buildah("add", container, content, "/")
    buildah("config", *configuration, container)
    buildah("commit", "--rm", container, name)


def _export(name, archive):
    archive.parent.mkdir(exist_ok=True)
    archive.unlink(missing_ok=True)
    buildah("push", name, f"docker-archive:{archive}:{name}")


def make_busybox():
    """One static program, for a custom trainer whose image has nothing else."""
    with tempfile.TemporaryDirectory() as name:
        run("apt-get", "download", "busybox-static", cwd=name)
        run("dpkg", "--extract", next(Path(name).glob("*.deb")), root := Path(name, "root"))
        for program in ("sh", "awk", "cat", "ln", "seq", "sleep", "tee", "touch"):
            (root / "bin" / program).symlink_to("busybox")
        _commit(BUSYBOX, root, "--env", "PATH=/bin")
    _export(BUSYBOX, ARCHIVES / "busybox.tar")


def build_images():
    _commit(PAUSE, shutil.which("catatonit"), "--entrypoint", '["/catatonit", "-P"]')
    _export(PAUSE, ARCHIVES / "pause.tar")
    build_project(ROOT, TAG, ARCHIVES)


def build_project(source, tag, archives):
    for name, folder in IMAGES.items():
        print(f"Building {image_name(name, tag)}", flush=True)
        buildah(
            *("build", "--isolation=chroot", "--pull-never", "--layers"),
            *("--volume", f"{_CERTIFICATES}:{_CERTIFICATES}:ro"),  # mounted for RUN, not stored
            *("--build-arg", f"BASE_IMAGE={_BASE}", "--tag", image_name(name, tag)),
            *("--file", source / folder / "Dockerfile", source),
        )
        _export(image_name(name, tag), archives / f"{name}.tar")


if __name__ == "__main__":
    install_tools()
    fetch()
    fetch(NODE)
    make_base()
    make_busybox()
    build_images()
