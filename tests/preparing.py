"""Preparing data in this process, as a run's first Job does."""

from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.tasks.forecast.prepare import prepare_series
from searchrun_trainer.tasks.forecast.series import read_source
from searchrun_trainer.tasks.rul.prepare import prepare_fleet
from tests.instant import MemoryStore
from tests.support import make_spec


def prepared(uri, data=None, **changes):
    """A fleet comes without its baselines, which take longest."""
    spec = make_spec(data={"uri": str(uri), **(data or {})}, **changes)
    return prepare_series(spec) if spec.forecast else prepare_fleet(spec)


def fingerprint(*arguments, **changes):
    return prepared(*arguments, **changes).training.save(MemoryStore())


def read(uri, data, task):
    """Series as they are read, with nothing fitted."""
    spec = make_spec(data={"uri": str(uri), **data}, forecast=task)
    return read_source(spec.data, spec.forecast, Omissions())
