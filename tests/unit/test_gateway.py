"""For any table that the gateway's reader accepts, it agrees with `searchrun predict`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from tests.fleets import columns, dated, gearboxes
from tests.predicting import Exported, saved

TIMES = {
    "date": lambda t: t.dt.strftime("%Y-%m-%d"),
    "time": lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%S"),
    "offset": lambda t: t.dt.strftime("%Y-%m-%d %H:%M+02:00"),
    "UTC": lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
    "digits": lambda t: t.dt.strftime("%Y%m%d"),
    "seconds": lambda t: t.dt.as_unit("s").astype(int),
    "milliseconds": lambda t: t.dt.as_unit("ms").astype(int),
    "day first": lambda t: t.dt.strftime("%d/%m/%Y"),
}
CELLS = ["", "NA", "null", "-999", "-999.0", "9999", "offline", "1e99", " 7.5", "1,5", "inf", "0"]
EDITS = {
    "shuffle": lambda f: f.sample(frac=1, random_state=0),
    "capitals": lambda f: f.rename(columns=str.upper),
    "another column": lambda f: f.assign(remark="a, b"),
    "renamed": lambda f: f.rename(columns={"unit": "gearbox"}),
    "one unit": lambda f: f.head(30).drop(columns="unit", errors="ignore"),
    "a row twice": lambda f: pd.concat([f, f.tail(1)]),
    "a tail": lambda f: f.tail(9),
    "reversed columns": lambda f: f.iloc[:, ::-1],
}
FRAMES = {
    "fleet": dated(columns(gearboxes(3, seed=1))),
    "series": pd.DataFrame(
        {"time": pd.date_range("2022", periods=200), "oil_bar": np.sin(range(200)).round(3)}
    ),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    fleet = saved(folder, dated(columns(gearboxes(10))), "fleet.csv")
    series = saved(folder, FRAMES["series"], "series.csv")
    binned = {"resample": {"every": "2d", "how": "mean"}, "timezone": "Asia/Kolkata"}
    return [
        ("fleet", Exported(fleet, "ridge", {"missingValues": [-999, "offline"]})),
        ("fleet", Exported(fleet, "ridge", binned)),
        ("series", Exported(series, "autoregression", forecast={"horizon": 2})),
        ("series", Exported(series, "smoothing", binned, forecast={})),
    ]


@settings(max_examples=300)
@given(
    number=st.integers(0, 3),
    time=st.sampled_from(list(TIMES)),
    cells=st.lists(st.tuples(st.integers(1, 60), st.sampled_from(CELLS)), max_size=2),
    edits=st.lists(st.sampled_from(list(EDITS)), max_size=2, unique=True),
    every=st.booleans(),
)
def test_the_gateway_agrees_or_refuses_in_one_line(
    models, tmp_path_factory, number, time, cells, edits, every
):
    name, model = models[number]
    frame = FRAMES[name].assign(time=lambda f: TIMES[time](f.time)).astype({"oil_bar": object})
    for back, cell in cells:
        frame.loc[len(frame) - back, "oil_bar"] = cell
    for edit in edits:
        frame = EDITS[edit](frame)
    path = saved(tmp_path_factory.mktemp("table"), frame)
    try:
        answer = model.by_gateway(path, every)
    except ValueError as error:
        answer = str(error)
    event(type(answer).__name__)
    if isinstance(answer, str):
        assert "\n" not in answer
        assert cells or edits or time == "day first"
    else:
        pd.testing.assert_frame_equal(answer, model.predict(path, every))


def test_the_gateway_cuts_lives_at_events_and_does_not_merge_units(tmp_path):
    fleet = columns(gearboxes(8))
    ends = fleet.groupby("unit").cycle.max().reset_index().assign(event="failure")
    events = saved(tmp_path, ends, "events.csv")
    model = Exported(
        saved(tmp_path, fleet), "ridge", rul={"events": {"uri": str(events), "column": "event"}}
    )
    today = saved(
        tmp_path,
        pd.concat([fleet, fleet.head(4).assign(cycle=lambda f: f.cycle + ends.cycle[0])]),
        "today.csv",
    )
    answer = model.by_gateway(today, events=events)
    pd.testing.assert_frame_equal(answer, model.predict(today))
    assert answer.rul[0] > 40 > answer.rul[1]
    with pytest.raises(ValueError, match="needs today's table of events; see --events"):
        model.by_gateway(today)
    with pytest.raises(ValueError, match="has no column unit"):
        model.by_gateway(saved(tmp_path, fleet.rename(columns={"unit": "box"})), events=events)
