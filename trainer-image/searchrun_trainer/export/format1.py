"""The `preprocessing.json` of format 1, which had no `format` key, as today's models.

Its keys are read here and nowhere else.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.intervals import StepIntervals
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.panel import FourierSeason
from searchrun_trainer.portable.forecast.regressors import Regressors
from searchrun_trainer.portable.forecast.single import HoltWinters, Regression, WindowNetwork
from searchrun_trainer.portable.forecast.windows import DecompositionSettings, ForecastWindow
from searchrun_trainer.portable.limits import UNCHECKED, SignalLimits
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.preprocessing import Logarithm, Preprocessing, Standardisation
from searchrun_trainer.portable.rul.calibration import LifeBounds, RulCalibration
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.members import (
    BoostedTrees,
    LinearModel,
    RulMember,
    RulNetwork,
)
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.timing import Timing
from searchrun_trainer.portable.rul.windows import AgeChannel, RegimeScaling, RulWindow
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import Category
from searchrun_trainer.portable.trees import Tree
from searchrun_trainer.portable.zones import DAY

Format1 = Mapping[str, Any]


def migrate_model(old: Format1) -> Model:
    """Raises a ValueError if it is not such a file."""
    try:
        return {"rul": _rul_model, "forecast": _forecast_model}[old["task"]](old)
    except KeyError as key:
        raise ValueError(f"it has no {key}") from None
    except (TypeError, IndexError) as error:
        raise ValueError(f"it is not a model of format 1 ({error})") from None


def _standardisation(old: Format1) -> Standardisation:
    return Standardisation(np.array(old["center"]), np.array(old["scale"]))


def _limits(old: Format1) -> SignalLimits:
    """Format 1 did not record what was seen, so only what is plainly unfit is told."""
    center, scale = np.array(old["center"]), np.array(old["scale"])
    limits = replace(SignalLimits.unchecked(len(center)), longest_gap=np.full(len(center), 10))
    if old["task"] == "forecast":  # it may trend, or be in logarithms
        return limits
    rare_events = np.isin(old["signals"], list(old["categories"]))
    margin = np.where(rare_events, UNCHECKED, 8 * scale)
    return replace(limits, low=center - margin, high=center + margin)


def _rul_model(old: Format1) -> Model:
    inputs = FleetContract(
        unit_column=None if old["unit"] == "unit" else old["unit"],  # "unit" also stood for none
        time_columns=tuple(old["time"]),
        dated=old["dated"],
        spelling=Spelling(time_form=None if old["dated"] else "number"),
        age_is_time=old["ageIsTime"],
        limits=_limits(old),
        timing=Timing(step=0, finest=0, coarsest=0, longest_gap=0, latest_start=0.15 * old["life"]),
        headerless_columns=tuple(old["columns"]),
        signals=tuple(old["signals"]),
        categories={name: Category(*pair) for name, pair in old["categories"].items()},
    )
    levels, lower, upper = (np.array(old["intervals"][key]) for key in ("at", "lower", "upper"))
    return RulModel(
        inputs=inputs,
        preprocessing=Preprocessing((_standardisation(old),)),
        members=(_rul_member(old),),
        calibration=RulCalibration(LifeBounds(old["cap"], old["bounded"]), levels, lower, upper),
    )


def _rul_member(old: Format1) -> RulMember:
    regimes = _regimes(old["regimes"]) if old["regimes"] else None
    age = AgeChannel(old["life"]) if old["age"] else None
    window = RulWindow.of(old["steps"], old["spacing"], regimes, age)
    if old["network"]:
        return RulNetwork(window=window)
    baseline = old["baseline"]
    if baseline["trees"]:
        trees = tuple(Tree(*map(np.array, tree)) for tree in baseline["trees"])
        return BoostedTrees(window=window, intercept=baseline["intercept"], trees=trees)
    coefficients = np.array(baseline["weights"], float)
    return LinearModel(window=window, intercept=baseline["intercept"], coefficients=coefficients)


def _regimes(old: Format1) -> RegimeScaling:
    centroids, center, gain = (np.array(old[key]) for key in ("conditions", "center", "gain"))
    return RegimeScaling(tuple(old["columns"]), centroids, center, gain)


def _forecast_model(old: Format1) -> Model:
    calendar = old["calendar"]
    inputs = SeriesContract(
        time_columns=tuple(old["time"]),
        dated=old["dated"],
        spelling=Spelling(
            time_form=None if old["dated"] else "number",
            whole_days=calendar["months"] or not calendar["step"] % DAY,
        ),
        signals=tuple(old["signals"]),
        limits=_limits(old),
        history=len(old["decomposition"][0]) if old["network"] else 1,
        calendar=Calendar(
            calendar["months"], calendar["origin"], calendar["step"], calendar["offset"]
        ),
    )
    logarithm = (Logarithm(old["log"]),) if old["log"] else ()
    members = [_linear_forecaster(terms) for terms in old["path"]]
    if old["network"]:
        members.append(WindowNetwork(window=_forecast_window(old), weight=old["gain"]))
    lower, upper = (np.array(old["intervals"][key]) for key in ("lower", "upper"))
    return ForecastModel(
        inputs=inputs,
        preprocessing=Preprocessing((*logarithm, _standardisation(old))),
        members=tuple(members),
        calibration=StepIntervals(lower=lower, upper=upper),
        horizon=old["horizon"],
    )


def _forecast_window(old: Format1) -> ForecastWindow:
    genes, decomposition = old["genes"], None
    if "period" in genes:
        settings = (genes[name] for name in ("decomposition", "period", "loFrac", "loDelta"))
        decomposition = DecompositionSettings(*settings)
    return ForecastWindow(
        decomposition=decomposition,
        filters=np.array(old["decomposition"]),
        centred=old["centred"],
        scale=old["spread"],
        phase_periods=tuple(old["waves"]),
    )


def _linear_forecaster(old: Format1) -> Forecaster:
    if "alpha" in old:
        return HoltWinters(
            weight=old["weight"],
            alpha=old["alpha"],
            beta=old["beta"],
            gamma=old["gamma"],
            initial_trend=old["trend"],
            initial_season=np.array(old["season"]),
        )
    regressors = Regressors(
        anchored=old["anchored"],
        lags=tuple(old["lags"]),
        mean_spans=tuple(old["means"]),
        fourier_seasons=tuple(FourierSeason(*wave) for wave in old["waves"]),
        input_lags=tuple(old["inputLags"]),
        profile_periods=tuple(old["seasons"]),
    )
    coefficients = np.array(old["coefficients"], float)
    return Regression(weight=old["weight"], regressors=regressors, coefficients=coefficients)
