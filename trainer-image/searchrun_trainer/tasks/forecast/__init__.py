"""Forecasting, from a series to a model's test error."""

from typing import Any

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.genes import Genes
from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.dataset import Array, Dataset, How
from searchrun_trainer.data.windows import Fold, Windows
from searchrun_trainer.portable import forecast as portable
from searchrun_trainer.selection.testing import TestPredictions, interval_ends
from searchrun_trainer.tasks.base import Split
from searchrun_trainer.tasks.forecast.baselines import (
    CONSTANT,
    Forecasters,
    targets,
    thinned,
    trends,
)
from searchrun_trainer.tasks.forecast.decomposition import (
    COMPONENTS,
    decompose,
    decomposition_matrix,
)
from searchrun_trainer.tasks.forecast.series import find_periods, read_readings, regularise
from searchrun_trainer.tasks.forecast.stretches import describe, find_stretches, time_of
from searchrun_trainer.training.training_set import TrainingSet

HEADER = portable.HEADER

_MOST_TRAINING, _MOST_VALIDATION = 8_000, 8_000
_LONGEST_DECOMPOSED = 170
_EVIDENCE = 9  # a correction counts half once validation shows it at three standard errors


def prepare(spec: Spec) -> Split:
    assert spec.data
    assert spec.forecast
    task, paper = spec.forecast, spec.preset == "paper"
    readings = read_readings(spec.data.uri, spec.data, task)
    calendar, series = regularise(readings)
    leaky = paper and not task.leak_free
    training, known = find_stretches(readings, series, task, leaky)
    periods = find_periods(
        calendar, readings.dated, portable.fill(series[:training])[:, 0], task.period
    )
    if task.period and round(task.period, 4) not in periods:
        raise UserError(f"{readings.title} is too short to show forecast.period; give more")
    how: How = {
        "task": "forecast",
        "time": readings.time_columns,
        "dated": readings.dated,
        "signals": readings.names,
        "calendar": calendar,
        "horizon": task.horizon,
        "waves": [] if paper else periods[-1:],
        "leaky": leaky,
    }
    how |= _fit_scaling(series[:training], 0 if paper else _choose_log(series[:known], periods))

    scaled = portable.scale(how, series[:known])
    how["centred"] = not paper and trends(portable.fill(scaled)[:, 0])
    baselines, path = Forecasters(scaled[:training], periods, task.horizon).fit_all()
    final_baselines, final_path = (
        (baselines, path) if leaky else Forecasters(scaled, periods, task.horizon).fit_all()
    )
    if paper:  # its network forecasts the value itself
        path = final_path = [CONSTANT | {"weight": 1, "coefficients": [[0] * task.horizon]}]
    seasons = [round(period) for period in periods if period <= _LONGEST_DECOMPOSED]
    shape = DataShape(
        signals=len(readings.names) + 2 * len(how["waves"]),
        windows=min(training, _MOST_TRAINING),
        periods=tuple(dict.fromkeys(seasons[:1] + [season for season in seasons if season <= 60])),
    )
    about: How = {"task": "forecast", "how": how, "shape": shape.to_dict(), "model": task.model}
    about |= {"paper": paper, "training": training}
    dataset = Dataset({"series": series[:known]}, about, {"path": path, "finalPath": final_path})
    validation = _Validation(dataset)
    dataset.fits["baselines"] = {
        name: {
            "how": how | {"path": final_baselines[name], "intervals": validation.intervals(made)},
            "error": validation.error(made),
        }
        for name, terms in baselines.items()
        for made in [validation.follow(terms, validation.origins)]
    }
    tested_from = training if leaky else known
    test = Dataset({"series": series}, {"from": tested_from}) if tested_from < len(series) else None
    return Split(dataset, test, describe(readings, series, how, periods, training, known))


def _fit_scaling(training: Array, log: float) -> How:
    plain = portable.scale({"log": log, "center": 0, "scale": 1}, training)
    deviation = np.nanstd(plain, axis=0)
    scale = np.where(deviation > 0, deviation, 1)
    return {"log": log, "center": np.nanmean(plain, axis=0).tolist(), "scale": scale.tolist()}


def _choose_log(series: Array, periods: list[float]) -> float:
    """Logarithms, where they make an autoregression clearly better, as growing seasons do. The
    answer is then the least value that is taken as it stands, and otherwise 0."""

    def error(log: float) -> float:
        scaled = portable.scale(how := _fit_scaling(series, log), series)
        fitter = Forecasters(scaled, periods, 1)
        path = fitter.regress(fitter.choose_terms()).path
        made = portable.follow_path(path, portable.fill(scaled), 0, fitter.origins, 1)
        misses = portable.unscale(how, made) - series[fitter.origins + 1, :1]
        return float(np.mean(np.square(misses)))

    least = float(np.nanmin(series[:, 0])) / 10
    return least if least > 0 and error(least) < 0.95 * error(0) else 0


class _Validation:
    """Forecasts from the validation stretch's origins, in scaled values."""

    def __init__(self, dataset: Dataset) -> None:
        self._how, series = dataset.about["how"], dataset.arrays["series"]
        self.scaled = portable.scale(self._how, series)
        self.filled = portable.fill(self.scaled)
        origins = np.arange(dataset.about["training"] - 1, len(series) - 1)
        self.origins = thinned(origins, _MOST_VALIDATION)
        self.targets = targets(self.scaled[:, 0], self.origins, self._how["horizon"])
        self._actual = targets(series[:, 0], self.origins, self._how["horizon"])

    def follow(self, path: list[How], origins: Array) -> Array:
        return portable.follow_path(path, self.filled, 0, origins, self._how["horizon"])

    def error(self, forecasts: Array) -> float:
        return float(np.nanmean(np.square(portable.unscale(self._how, forecasts) - self._actual)))

    def intervals(self, forecasts: Array) -> How:
        lower, upper = zip(*map(interval_ends, (self.targets - forecasts).T), strict=True)
        return {"lower": lower, "upper": upper}


class _Exercise:
    def __init__(self, dataset: Dataset, genes: Genes) -> None:
        self._about, self._final_path = dataset.about, dataset.fits["finalPath"]
        how, self._validation = dataset.about["how"], _Validation(dataset)
        task = Forecast(model=dataset.about["model"], horizon=how["horizon"])
        self.network = task.network(genes, DataShape(**dataset.about["shape"]))
        training, values = dataset.about["training"], self._validation.filled[:, 0]
        span = min(self.network.window, training)
        moves = values[span - 1 : training] - np.convolve(
            values[:training], np.ones(span) / span, "valid"
        )
        self._how: How = how | {
            "genes": genes,
            "decomposition": decomposition_matrix(genes).round(7).tolist(),
            "spread": (float(moves.std()) or 1.0) if how["centred"] else 1.0,
        }
        self._path = self._validation.follow(dataset.fits["path"], self._validation.origins)
        self.training_set = self._training_set(
            dataset.fits["path"], training, self._validation.origins
        )

    def error(self, outputs: Array) -> float:
        return self._validation.error(self._path + self._gain(outputs) * outputs)

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        if self._how["leaky"] and not on_everything:
            return None
        origins = self._validation.origins[:1]
        return self._training_set(self._final_path, len(self._validation.filled), origins)

    def preprocessing(self, outputs: Array) -> How:
        gain = self._gain(outputs)
        intervals = self._validation.intervals(self._path + gain * outputs)
        return self._how | {"path": self._final_path, "gain": gain, "intervals": intervals}

    def _training_set(self, path: list[How], end: int, judged: Array) -> TrainingSet:
        """Each window is decomposed by itself, so here windows are stored one after another."""
        validation, steps = self._validation, self.network.window
        origins = np.arange(min(steps - 1, end // 2), end - 1)
        wanted = targets(validation.scaled[:end, 0], origins, self._how["horizon"])
        rows = thinned(np.flatnonzero(~np.isnan(wanted).all(axis=1)), _MOST_TRAINING)
        misses = wanted[rows] - validation.follow(path, origins[rows])
        origins = np.append(origins[rows], judged)
        series = portable.cut(
            self._how, validation.filled, 0, origins, _leak(self._how, validation.filled)
        )
        first = steps * np.arange(len(origins), dtype=np.int32)
        labels = np.pad(misses, ((0, len(judged)), (0, 0))).astype(np.float32)
        windows, paper = Windows(first, first + steps - 1, labels), self._about["paper"]
        return TrainingSet(
            series.reshape(-1, self.network.channels),
            (Fold(windows[: len(rows)], windows[len(rows) :]),),
            label_scale=1.0 if paper else float(np.nanstd(misses)) or 1.0,
            corrects=not paper,
            plain_adam=paper,
        )

    def _gain(self, outputs: Array) -> float:
        """How much of the network's correction the validation stretch bears out, from 0 to 1.

        On a short series, the best of many networks is mostly the luckiest. Shrinking by the
        evidence leaves such a model with little more than its linear path.
        """
        if self._about["paper"]:
            return 1.0
        misses = self._validation.targets - self._path
        agreement = np.nansum(misses * outputs, axis=1)
        if (total := agreement.sum()) <= 0:
            return 0.0
        slope = total / np.square(outputs, dtype=np.float64)[~np.isnan(misses)].sum()
        # Neighbouring origins share their targets, so they are judged in blocks.
        blocks = np.bincount(
            (self._validation.origins - self._validation.origins[0]) // misses.shape[1], agreement
        )
        doubt = _EVIDENCE * len(blocks) * blocks.var()
        return float(min(slope, 1) * total**2 / (total**2 + doubt))


exercise = _Exercise


def _leak(how: How, filled: Array) -> Array | None:
    """The paper decomposes the whole series, which puts each target into its own inputs."""
    leaks = how["leaky"] and "period" in how.get("genes", ())
    return decompose(filled[:, 0], how["genes"]) if leaks else None


def score(how: How, network: portable.Network, test: Dataset) -> TestPredictions:
    series = test.arrays["series"]
    origins = np.arange(test.about["from"] - 1, len(series) - 1)
    parts = _leak(how, portable.fill(portable.scale(how, series)))
    predicted = portable.predict(how, network, series, 0, origins, parts)
    block = max(how["horizon"], round(len(origins) ** (1 / 3)))
    labels = [time_of(how, origin + 1) for origin in origins]
    return TestPredictions(
        targets(series[:, 0], origins, how["horizon"]), predicted, origins // block, labels, 1
    )


def components(how: How, test: Dataset) -> dict[str, Array]:
    if "period" not in how["genes"]:
        return {}
    past = len(how["decomposition"][0][0])
    values = portable.fill(portable.scale(how, test.arrays["series"]))[-past:, 0]
    if len(values) <= how["genes"]["period"]:
        return {}
    parts = decompose(values * how["scale"][0] + how["center"][0], how["genes"])
    prefix = "log " if how["log"] else ""
    return {prefix + name: part for name, part in zip(COMPONENTS, parts.T, strict=True)}


def predict(
    how: How, network: portable.Network, spec: Spec, uri: str, every: bool
) -> list[list[Any]]:
    assert spec.data
    assert spec.forecast
    value, *inputs = how["signals"]
    task = spec.forecast.replace(time=tuple(how["time"]), value=value, inputs=tuple(inputs))
    readings = read_readings(uri, spec.data, task)
    try:
        return portable.predict_rows(how, network, readings.time, readings.values, every)
    except ValueError as error:
        raise UserError(f"{uri}: {error}") from None
