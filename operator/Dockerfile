# Build from the repository's root. The base needs Python 3.11 or later with venv.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv \
    && python3 -m venv --without-pip /opt/searchrun
ENV VIRTUAL_ENV=/opt/searchrun UV_NO_CACHE=1 UV_SYSTEM_CERTS=1
WORKDIR /source
COPY pyproject.toml constraints.txt ./
# statsmodels is for `searchrun compare`. Of the Kubernetes client, the asyncio twin and the typed
# calls are unused, as are the libraries' own tests.
RUN echo statsmodels > excluded.txt \
    && /opt/uv/bin/uv pip install --constraint constraints.txt --excludes excluded.txt \
    -r pyproject.toml --extra operator \
    && cd /opt/searchrun/lib/*/site-packages \
    && rm -r kubernetes/aio kubernetes/client/api/*_api.py Crypto/SelfTest \
    && find . -type d -name tests -prune -exec rm -r {} +
COPY . .
# Importing the operator byte-compiles what it uses, and not the rest of the Kubernetes client.
RUN /opt/uv/bin/uv pip install --no-deps . \
    && /opt/searchrun/bin/python -c \
    "import searchrun.cluster.__main__, searchrun.report.figures, searchrun_trainer.custom.requests"

FROM ${BASE_IMAGE}
# kopf looks its user up, so the UID needs a name.
RUN useradd --uid 10001 --no-create-home searchrun
COPY --from=build /opt/searchrun /opt/searchrun
ENV PATH=/opt/searchrun/bin:$PATH PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1 USER=searchrun
# Otherwise each run's thread would keep the memory that it has freed.
ENV MALLOC_ARENA_MAX=1
USER 10001
ENTRYPOINT ["python", "-m", "searchrun.cluster"]
