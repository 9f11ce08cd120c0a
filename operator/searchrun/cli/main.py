"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
StoreOption = Annotated[
    Path | None, Option(help="A local run's folder. If left out, the kubeconfig's cluster.")
]
Name = Annotated[str, Argument(help="The run's name.")]
Manifest = Annotated[Path, Argument(help="A SearchRun in YAML. Data paths are relative to it.")]
ModelFolder = Annotated[Path, Argument(help="A folder that `searchrun export` wrote.")]
Readings = Annotated[str, Argument(help="A file or a folder, with the training data's columns.")]
EventsOption = Annotated[str | None, Option(help="Today's table of events, if the run had one.")]
AllFailed = Annotated[
    bool, Option("--all-failed", help="Every unit failed at its last row, however it looks.")
]
Level = Annotated[
    float | None, Option(help="Of a forecast's interval, in percent. If left out, 90.")
]
NewFolder = Annotated[Path, Option(help="A new or empty folder.")]
Secret = Annotated[str | None, Option(help="A storage Secret. If left out, the chart's.")]


@app.command()
def run(
    file: Manifest,
    store: Annotated[Path, Option(help="The folder for records and models.")] = Path(".searchrun"),
    output: Annotated[
        Literal["table", "json"],
        Option("--output", "-o", help="json: the resource with its status."),
    ] = "table",
) -> None:
    """Run a search on this machine, or carry on with it."""
    from searchrun.api.problems import BAD_DATA
    from searchrun.api.resource import load_resource
    from searchrun.cli.display import follow, print_failure, print_front
    from searchrun.local.runner import open_local_run, run_locally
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
        print_front(status, resource.spec.search)
        print(f"Next: searchrun export {resource.metadata.name} --store {store} --out model")
    if status.phase == "Failed":
        with _reporting_errors():
            print_failure(status, open_local_run(resource.metadata.name, FolderStore(store)))
        wrong_input = status.conditions[0].reason in (BAD_DATA, "EmptySpace", "NoSuchRun")
        raise typer.Exit(2 if wrong_input else 1)


@app.command()
def validate(file: Manifest) -> None:
    """Check a spec and its data, and show what was read."""
    from searchrun.api.resource import load_resource
    from searchrun.cli.display import print_prepared
    from searchrun.client import models

    with _reporting_errors():
        spec = load_resource(file).spec
        print_prepared(spec, models.validate(spec, file.parent))


@app.command()
def upload(
    path: Annotated[Path, Argument(exists=True, help="A data file, or a folder of them.")],
    namespace: Namespace = None,
    secret: Secret = None,
) -> None:
    """Put data into the cluster's bucket, and print its URI."""
    from searchrun.client import cluster

    with _reporting_errors():
        print(cluster.upload(path, namespace, secret))


@app.command()
def trials(
    name: Name,
    store: StoreOption = None,
    namespace: Namespace = None,
    output: Annotated[Literal["table", "csv", "json"], Option("--output", "-o")] = "table",
) -> None:
    """List a run's trials."""
    from searchrun.cli.display import print_trials
    from searchrun.client import open_run
    from searchrun.client.trials import list_trials

    with _reporting_errors():
        print_trials(list_trials(open_run(name, store, namespace).ledger), output)


@app.command()
def report(
    name: Name,
    out: Annotated[Path | None, Option(help="If left out, NAME.html.")] = None,
    store: StoreOption = None,
    namespace: Namespace = None,
) -> None:
    """Write one HTML page on a run, finished or not."""
    from searchrun.client import open_run

    with _reporting_errors():
        page = open_run(name, store, namespace).report()
        out = out or Path(f"{name}.html")
        out.write_text(page, "utf-8")
    print(out)


@app.command()
def compare(
    groups: Annotated[list[str], Argument(help="Each a run, or runs such as 'cnn-*' or a,b,c.")],
    store: StoreOption = None,
    namespace: Namespace = None,
    output: Annotated[Literal["table", "json"], Option("--output", "-o")] = "table",
) -> None:
    """Set runs, or groups of runs, side by side, with significance tests."""
    from searchrun.cli.display import print_comparison
    from searchrun.client.compare import compare_runs, expand_group
    from searchrun.client.runs import open_run, run_names

    with _reporting_errors():
        names = run_names(store, namespace)
        runs = {}
        for group in groups:
            members = expand_group(group, names)
            runs[group] = [open_run(name, store, namespace).records for name in members]
        print_comparison(compare_runs(runs), output)


@app.command()
def export(
    name: Name,
    out: NewFolder,
    pick: Annotated[str, Option(help="best, knee, smallest, network or an id.")] = "best",
    store: StoreOption = None,
    namespace: Namespace = None,
) -> None:
    """Fetch a model as Keras, LiteRT and ONNX, with its preprocessing and its card."""
    from searchrun.client import open_run

    with _reporting_errors():
        exported = open_run(name, store, namespace).export(out, pick)
    entries = dict.fromkeys(out / file.relative_to(out).parts[0] for file in exported.files)
    print(f"Model {exported.name}:", *entries, sep="\n  ")
    for line in exported.left_out:
        print(f"Left out: {line}")
    if exported.advice:
        print(exported.advice)


@app.command()
def predict(
    model: ModelFolder,
    data: Readings,
    events: EventsOption = None,
    every: Annotated[bool, Option("--all", help="For every reading, not only the last.")] = False,
    level: Level = None,
    within: Annotated[
        str | None, Option(help="Adds the risk of a failure in this time: 30d, or 30 for cycles.")
    ] = None,
) -> None:
    """Predict from raw data with an exported model, as CSV."""
    from searchrun.client import models

    with _reporting_errors():
        code = models.predict(model, data, events, every, level, within)
    raise typer.Exit(code)


@app.command()
def evaluate(
    models: Annotated[list[Path], Argument(help="An exported folder, or two to compare.")],
    data: Readings,
    events: EventsOption = None,
    labels: Annotated[
        str | None, Option(help="A file of each unit's life left at its last row.")
    ] = None,
    all_failed: AllFailed = False,
    output: Annotated[Literal["table", "json"], Option("--output", "-o")] = "table",
) -> None:
    """Score exported models on new, labelled data."""
    from searchrun.cli.evaluated import print_evaluated
    from searchrun.client.models import evaluate as evaluate_models

    with _reporting_errors():
        print_evaluated(evaluate_models(models, data, events, labels, all_failed), output)


@app.command()
def refit(
    model: ModelFolder,
    data: Readings,
    out: NewFolder,
    events: EventsOption = None,
    all_failed: AllFailed = False,
) -> None:
    """Train an exported model's genes again on all of today's data."""
    from searchrun.client import models

    with _reporting_errors():
        print(models.refit(model, data, events, out, all_failed).as_markdown())


@app.command("compile")
def compile_model(
    model: ModelFolder,
    out: NewFolder,
    weights: Annotated[
        Literal["float32", "int8"] | None,
        Option(help="If left out, the run's search.weights, or float32."),
    ] = None,
    replay: Annotated[
        str | None, Option(help="Readings from which a self-test for the device is made.")
    ] = None,
    events: EventsOption = None,
    level: Level = None,
) -> None:
    """Write an exported model as one file of C, for a microcontroller."""
    from searchrun.api.card import read_card
    from searchrun.cli.compiled import print_compiled
    from searchrun.client import models

    with _reporting_errors():
        answer = models.compile_model(model, out, weights, replay, events, level)
        print_compiled(answer, read_card(model), out)


@app.command()
def prune(
    forget: Annotated[
        list[str] | None, Option(help="Also this run's records and models. May be repeated.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Remove what is listed.")] = False,
    store: StoreOption = None,
    namespace: Namespace = None,
    secret: Secret = None,
) -> None:
    """List, and with --yes remove, what no run's records refer to."""
    from searchrun.client.cluster import open_cluster_store
    from searchrun.client.prune import find_garbage
    from searchrun.local.lock import holding_run
    from searchrun.store.folder import FolderStore

    forget = forget or []
    with _reporting_errors(), ExitStack() as locks:
        opened = FolderStore(store) if store else open_cluster_store(namespace, secret, forget)
        partial_files = []
        if isinstance(opened, FolderStore):
            partial_files = opened.partial_files()
            for name in forget:
                locks.enter_context(holding_run(opened, name))
        garbage = find_garbage(opened, forget)
        for key in garbage:
            print(opened.uri(key))
            if yes:
                opened.delete(key)
        for path in partial_files:
            print(path)
            if yes:
                path.unlink(missing_ok=True)
    count = len(garbage) + len(partial_files)
    hint = "; add --yes to remove them" if count and not yes else ""
    print(f"{'Removed' if yes else 'Unused'}: {count} objects{hint}", file=sys.stderr)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    from searchrun.api.base import UserError
    from searchrun.store.base import StoreError

    try:
        yield
    except BrokenPipeError:
        raise
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None
