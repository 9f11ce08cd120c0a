"""A baseline as it is exported, and its predictions by the command's way and by the gateway's."""

import json
from dataclasses import replace

import pandas as pd

from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.model import describe_model, parse_model
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.plain_table import PlainTable
from tests.support import make_spec


class Exported:
    def __init__(self, path, baseline, data=None, **task):
        self.spec = make_spec(data={"uri": str(path), **(data or {})}, **task)
        self.pipeline = pipeline_of(self.spec.task.name)
        self.prepared = self.pipeline.prepare(self.spec)
        model = self.prepared.training.baselines[baseline].model
        model = replace(model, inputs=replace(model.inputs, spelling=self.prepared.spelling))
        self.model = parse_model(json.loads(describe_model(model)))
        self.left_out = "\n".join(map(str, self.prepared.omissions))

    def predict(self, path=None, every=False):
        spec = self.spec.replace(data=self.spec.data.replace(uri=str(path or self.spec.data.uri)))
        return pd.DataFrame(self.pipeline.predict(self.model, {}, spec, every, Omissions()))

    def by_gateway(self, path, every=False, events=None):
        table = PlainTable.read(path, self.model.inputs)
        events = events and PlainTable.read(events, self.model.inputs)
        return pd.DataFrame(self.model.predict_table({}, table, events, every))


def saved(folder, frame, name="data.csv"):
    pd.DataFrame(frame).to_csv(folder / name, index=False)
    return folder / name
