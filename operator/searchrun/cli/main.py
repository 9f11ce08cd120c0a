"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Find small, accurate time-series models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Namespace = Annotated[
    str | None, Option("--namespace", "-n", help="If left out, the kubeconfig's.")
]
Folder = Annotated[
    Path | None, Option(help="A local run's folder. If left out, the kubeconfig's cluster.")
]
Secret = Annotated[str | None, Option(help="A storage Secret. If left out, the chart's.")]


@app.command()
def run(
    file: Annotated[Path, Argument(help="A SearchRun in YAML. Data paths are relative to it.")],
    store: Annotated[Path, Option(help="The folder for records and models.")] = Path(".searchrun"),
    output: Annotated[
        Literal["table", "json"],
        Option("--output", "-o", help="json: the resource with its status."),
    ] = "table",
) -> None:
    """Run a search on this machine, or carry on with it."""
    from searchrun.api.resource import load_resource
    from searchrun.api.work import BAD_DATA
    from searchrun.cli.display import follow, print_front
    from searchrun.local.runner import run_locally
    from searchrun.store.folder import FolderStore

    with _reporting_errors():
        resource = load_resource(file)
        try:
            status = follow(run_locally(resource, file.parent, FolderStore(store)))
        except KeyboardInterrupt:
            print("Stopped. The same command carries on from here.", file=sys.stderr)
            raise typer.Exit(130) from None

    if output == "json":
        print(json.dumps(resource.replace(status=status).to_dict(), indent=2))
    elif status.phase == "Succeeded":
        print_front(status)
        print(f"Every trial: searchrun trials {resource.metadata.name} --store {store}")
    if status.phase == "Failed":
        print(f"error: {status.reason}", file=sys.stderr)
        raise typer.Exit(2 if status.conditions[0].reason in (BAD_DATA, "EmptySpace") else 1)


@app.command()
def trials(
    name: Annotated[str, Argument(help="The run's name.")],
    store: Folder = None,
    namespace: Namespace = None,
    output: Annotated[Literal["table", "csv", "json"], Option("--output", "-o")] = "table",
) -> None:
    """List a run's trials."""
    from searchrun.cli.display import print_trials
    from searchrun.client.trials import list_trials

    with _reporting_errors():
        if store:
            from searchrun.local.runner import open_local_run
            from searchrun.store.folder import FolderStore

            ledger = open_local_run(name, FolderStore(store))
        else:
            from searchrun.client.cluster import open_cluster_run

            ledger = open_cluster_run(name, namespace)
    print_trials(list_trials(ledger), output)


@app.command()
def upload(
    path: Annotated[Path, Argument(exists=True, dir_okay=False, help="A data file.")],
    namespace: Namespace = None,
    secret: Secret = None,
) -> None:
    """Put a data file into the cluster's bucket, and print its URI."""
    from searchrun.client.cluster import upload_file

    with _reporting_errors():
        print(upload_file(path, namespace, secret))


@app.command()
def prune(
    forget: Annotated[str | None, Option(help="Also this run's records and models.")] = None,
    yes: Annotated[bool, Option("--yes", help="Remove what is listed.")] = False,
    store: Folder = None,
    namespace: Namespace = None,
    secret: Secret = None,
) -> None:
    """List, and with --yes remove, what no run's records refer to."""
    from searchrun.client.cluster import open_cluster_store
    from searchrun.client.prune import find_garbage
    from searchrun.store.folder import FolderStore

    with _reporting_errors():
        opened = FolderStore(store) if store else open_cluster_store(namespace, secret, forget)
        garbage = find_garbage(opened, forget)
        for key in garbage:
            print(opened.uri(key))
            if yes:
                opened.delete(key)
    hint = "; add --yes to remove them" if garbage and not yes else ""
    print(f"{'Removed' if yes else 'Unused'}: {len(garbage)} objects{hint}", file=sys.stderr)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    from searchrun.api.base import UserError
    from searchrun.store.base import StoreError

    try:
        yield
    except (UserError, StoreError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None
