"""From a spec's `data` to the fleets that it names."""

from collections.abc import Sequence

from searchrun.api.base import UserError
from searchrun.api.data import CO2, FLEET, Data, Format
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.files import File, fetch_files
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.tasks.rul import cmapss
from searchrun_trainer.tasks.rul.fleet import FleetSource
from searchrun_trainer.tasks.rul.given_labels import with_test_labels
from searchrun_trainer.tasks.rul.lives import read_fleet
from searchrun_trainer.tasks.rul.ncmapss import read_ncmapss
from searchrun_trainer.tasks.rul.simulated import simulate_fleet
from searchrun_trainer.tasks.rul.threshold import cut_at_threshold


def read_test(
    source: FleetSource, data: Data, task: Rul, omissions: Omissions, like: FleetContract
) -> Fleet:
    """The units of `data.testUri`, read `like` the training data."""
    uri = str(data.test_uri)
    if source.test:
        raise UserError(f"{data.uri} brings its own test units; remove data.testUri")
    if not (data.test_labels_uri or task.has_labels):
        raise UserError(
            f"{uri}: say how much life its units had left, with data.testLabelsUri, rul.target "
            "or rul.events"
        )
    return read_labelled(uri, data, task, omissions, like)


def read_labelled(
    uri: str, data: Data, task: Rul, omissions: Omissions, like: FleetContract
) -> Fleet:
    """By `data.testLabelsUri`, or without that as training data is."""
    if not data.test_labels_uri:
        return read_units(uri, data, task, omissions, like).training
    test = read_units(
        uri, data, task.replace(target=None, endings=None, threshold=None), omissions, like
    )
    with fetch_files(data.test_labels_uri, omissions) as files:
        plain = Data(uri=data.test_labels_uri, format="csv", encoding=data.encoding)
        return with_test_labels(
            test, read_table(plain.uri, files, plain, omissions, (), exact=True)
        )


def read_units(
    uri: str, data: Data, task: Rul, omissions: Omissions, like: FleetContract | None = None
) -> FleetSource:
    """Data to test on or predict for is read `like` a model's training data."""
    return cut_at_threshold(_read_source(uri, data, task, omissions, like), task, omissions)


def _read_source(
    uri: str, data: Data, task: Rul, omissions: Omissions, like: FleetContract | None
) -> FleetSource:
    if uri == CO2:
        raise UserError(f"{CO2} is one series, for the task forecast")
    if uri == FLEET:
        return simulate_fleet()
    with fetch_files(uri, omissions) as files:
        kind = format_of(files, data, task)
        if task.age and kind in ("cmapss", "ncmapss"):
            raise UserError(f"{uri}: NASA's formats give the age themselves; remove rul.age")
        match kind:
            case "cmapss":
                return FleetSource(
                    uri,
                    cmapss.read_cmapss(only_file(files, uri), data, omissions),
                    cmapss.CONVENTIONS,
                )
            case "ncmapss":
                return read_ncmapss(only_file(files, uri))
        return read_fleet(uri, files, data, task, omissions, like)


def format_of(files: Sequence[File], data: Data, task: Rul) -> Format:
    is_table = task.unit or task.time or len(files) > 1
    return files[0].format(data, of_text="csv" if is_table else "cmapss")


def only_file(files: list[File], uri: str) -> File:
    if len(files) > 1:
        raise UserError(f"{uri} is a folder; of NASA's formats, give one file")
    return files[0]
