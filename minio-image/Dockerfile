# MinIO publishes no images any more, so this one is built from conda-forge's package.
# MinIO is under the AGPL-3.0. The base needs Python 3.11 or later with venv.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/fetch && /opt/fetch/bin/pip install --no-cache-dir py-rattler
COPY minio-image/fetch.py /
RUN /opt/fetch/bin/python /fetch.py /opt/minio minio-server

FROM ${BASE_IMAGE}
COPY --from=build /opt/minio/bin/minio /usr/local/bin/minio
ENV HOME=/tmp MINIO_UPDATE=off MINIO_BROWSER=off
USER 10001
ENTRYPOINT ["minio"]
