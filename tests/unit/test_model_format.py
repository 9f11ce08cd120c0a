"""A model's description, as it is written, read back and checked."""

import json
import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.model import DESCRIPTION_FILE, FORMAT, describe_model
from tests.support import make_spec


@cache
def descriptions():
    """Of a network and of each baseline, for each task."""
    specs = (make_spec(rul={"stride": 20}), make_spec(data={"uri": "builtin:co2"}, forecast={}))
    models = []
    for spec in specs:
        pipeline = pipeline_of(spec.task.name)
        data = pipeline.prepare(spec).training
        genes = {name: values[-1] for name, values in spec.space(data.shape).items()}
        for backbone in ("stl-cnn", "step-mlp") if spec.forecast else (None,):
            setup = pipeline.set_up(data, genes | {"backbone": backbone})
            models.append(setup.model(np.ones((sum(map(len, setup.training_set.validation)), 1))))
        models += [baseline.model for baseline in data.baselines.values()]
    return [describe_model(model) for model in models]


def read(folder, description):
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description))
    return read_model(folder)


def test_every_kind_of_model_is_read_back_as_it_was_written(tmp_path):
    assert len(descriptions()) == 15
    for text in descriptions():
        assert describe_model(read(tmp_path, json.loads(text))) == text


@settings(max_examples=60)
@given(st.data())
def test_a_field_that_is_missing_unknown_or_of_another_type_is_named(tmp_path_factory, data):
    description = json.loads(descriptions()[data.draw(st.integers(0, 13))])
    holder, place = description["model"], "model"
    while True:
        key = data.draw(st.sampled_from(sorted(holder)))
        inner, step = holder[key], f".{key}"
        if isinstance(inner, list) and inner:
            inner, step = inner[0], f"{step}[0]"
        if not (isinstance(inner, dict) and inner and data.draw(st.booleans())):
            break
        holder, place = inner, place + step
    damage = data.draw(st.sampled_from(["missing", "unknown", "type"]))
    if damage == "unknown":
        holder[key := "surplus"] = 1
    elif damage == "type":
        holder[key] = [{"a": [None]}]
    else:
        del holder[key]
    with pytest.raises(UserError, match=re.escape(f"is damaged: {place}.{key}")):
        read(tmp_path_factory.mktemp("model"), description)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"format": FORMAT + 1}, "has a newer format; upgrade SearchRun"),
        ({"task": "rul"}, "is damaged: it has no 'unit'"),
        ([], "is damaged: it is no JSON object"),
    ],
)
def test_a_description_that_cannot_be_read_says_why(tmp_path, description, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, description)
