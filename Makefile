PYTHON ?= python3
DOCKER ?= docker
REGISTRY ?= localhost
TAG ?= 0.1.0
# Images for a registry are for a cluster, whatever this machine is. Those for kind are native.
PLATFORM ?= $(if $(filter localhost,$(REGISTRY)),,linux/amd64)

BIN := .venv/bin
BUILD := $(DOCKER) build $(if $(PLATFORM),--platform $(PLATFORM))
INSTALLED := .venv/.installed

.PHONY: install demo lint test test-manual e2e e2e-upgrade benchmark images image-cuda generate lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED) ## A short search on simulated data
	$(BIN)/searchrun run manifests/examples/demo.yaml

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint ## Everything that needs no node: a real API server, MinIO and TensorFlow
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-manual: $(INSTALLED) ## The docs' commands, and installing from a wheel and from git
	$(BIN)/pytest --numprocesses 2 tests/manual

e2e: $(INSTALLED) ## Real Pods from the real images; needs root on Debian 12 with cgroup v1
	$(BIN)/python -m tests.testbed.images
	tests/testbed/isolate.sh $(BIN)/pytest tests/e2e

e2e-upgrade: $(INSTALLED) ## The same from the first release's chart and images; needs the git history
	$(BIN)/python -m tests.testbed.images
	$(BIN)/python -m tests.testbed.release
	tests/testbed/isolate.sh $(BIN)/pytest tests/upgrade

benchmark: $(INSTALLED) ## Speed and memory, beside Keras and PyTorch
	$(BIN)/pip install --quiet --requirement benchmarks/requirements.txt
	$(BIN)/python -m benchmarks

images: ## The operator, the CPU trainer and MinIO
	$(BUILD) -f operator/Dockerfile -t $(REGISTRY)/searchrun-operator:$(TAG) .
	$(BUILD) -f trainer-image/Dockerfile -t $(REGISTRY)/searchrun-trainer:$(TAG) .
	$(BUILD) -f minio-image/Dockerfile -t $(REGISTRY)/searchrun-minio:$(TAG) .

image-cuda: ## The GPU trainer
	$(BUILD) -f trainer-image/Dockerfile --build-arg EXTRA=gpu \
		-t $(REGISTRY)/searchrun-trainer-cuda:$(TAG) .

generate: $(INSTALLED) ## The CRD, the plain manifests and the resource reference
	$(BIN)/python -m tests.generated

lock: $(INSTALLED) ## Pin every dependency in constraints.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file constraints.txt
