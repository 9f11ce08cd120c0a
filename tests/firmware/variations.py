"""A model with other options than its data gave it. It may predict nonsense, but must build."""

from dataclasses import replace

from searchrun_trainer.portable.forecast.calendar import OpeningTimes
from searchrun_trainer.portable.preprocessing import Logarithm, Preprocessing
from searchrun_trainer.portable.rul.threshold import FailureThreshold
from searchrun_trainer.portable.spelling import Resampling


def varied(specimen, rng):
    def pick(*options):
        return options[rng.integers(len(options))]

    def maybe(option):
        return pick(option, None)

    model = specimen.model
    hows = ("median", "mean", "min", "last", *(("sum", "sum") * (model.kind == "forecast")))
    resampling = Resampling(
        every=pick("1h", "1w", "3mo"), how=pick(*hows), is_log=pick(False, True)
    )
    spelling = replace(
        model.inputs.spelling,
        zone=pick(None, "+05:30", "America/Denver"),
        resampling=maybe(resampling),
        whole_days=pick(False, True),
    )
    inputs = replace(model.inputs, spelling=spelling)
    members = tuple(member for member in model.members if rng.random() < 0.5) or model.members[-1:]
    if model.kind == "rul":
        threshold = FailureThreshold(
            signal=inputs.signals[0], limit=0.5, falls=False, relative=pick(False, True), readings=2
        )
        inputs = replace(inputs, threshold=maybe(threshold), wear_check=maybe(inputs.wear_check))
        calibration = replace(model.calibration, risks=maybe(model.calibration.risks))
        model = replace(model, calibration=calibration)
    else:
        calendar = replace(
            inputs.calendar,
            in_months=pick(False, False, True),
            business_day=pick(None, "first"),
            opening_times=maybe(OpeningTimes(7, (0, 1, 4))),
        )
        inputs = replace(inputs, calendar=calendar)
        steps = (*pick((), (Logarithm(0.1),)), model.preprocessing.steps[-1])
        guard = model.guard and replace(
            model.guard, fallback=replace(model.guard.fallback, zero=maybe(-3.0))
        )
        model = replace(model, preprocessing=Preprocessing(steps), guard=pick(guard, guard, None))
    model = replace(model, inputs=inputs, members=members)
    files = {name: specimen.files[name] for name in model.network_names}
    return replace(specimen, name=f"{specimen.name}-varied", model=model, files=files, counted=None)
