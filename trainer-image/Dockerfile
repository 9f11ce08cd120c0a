# Build from the repository's root. The base needs Python 3.11 or later with venv.
# EXTRA=gpu makes the CUDA variant: CUDA's libraries come as wheels, and the driver from the node.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE}
ARG EXTRA=trainer
RUN python3 -m venv /opt/searchrun && /opt/searchrun/bin/pip install --no-cache-dir uv
ENV VIRTUAL_ENV=/opt/searchrun PATH=/opt/searchrun/bin:$PATH
# A Pod's root is read-only, so what is not byte-compiled here is compiled again by every Job.
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_SYSTEM_CERTS=1
COPY pyproject.toml constraints.txt README.md LICENSE /source/
RUN cd /source && uv pip install --constraint constraints.txt -r pyproject.toml --extra ${EXTRA}
COPY . /source
RUN uv pip install --no-deps /source
# GKE mounts the driver there. Elsewhere NVIDIA's runtime adds it, and libnvidia-ml for "utility".
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENV HOME=/tmp PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["python", "-P", "-m", "searchrun_trainer"]
