"""A model card: what an exported model is, what it was made from, and how good it is."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.base import Record, UserError, explain
from searchrun.api.firmware.parts import Footprint
from searchrun.api.genes import Genes
from searchrun.api.keys import CARD_FILE
from searchrun.api.spec import Spec
from searchrun.api.status import EnsembleMember, LeftOut, Recipe, Tested


class Card(Record):
    format: Literal[1] = 1
    name: str
    """Its id on the front."""
    spec: Spec
    data: str
    """The training data's fingerprint."""
    description: str
    left_out: LeftOut = ()
    needs: tuple[str, ...] = ()
    """What its input must be like. Otherwise `predict` gives a status and no number."""
    genes: Genes = {}
    members: Recipe | None = None
    """Of an ensemble."""
    parameters: int | None = None
    footprint: Footprint | None = None
    """As C, with the weights that the spec names."""
    validation_error: float
    tested: Tested = Tested()
    correction: float | None = None
    """The share of a forecasting network's correction to the linear model that is applied."""
    alarm: AlarmPolicy | None = None
    """Chosen, and measured, on out-of-fold predictions."""
    importance: dict[str, float] = {}
    """For each input, by how much the validation error rises once it is shuffled."""
    file_bytes: dict[str, int] = {}
    microseconds: dict[str, float] = {}
    """For one window in each runtime, on one thread of the machine that exported it."""

    @property
    def recipe(self) -> Recipe:
        return self.members or (EnsembleMember(id=self.name, weight=1, genes=self.genes),)

    def as_markdown(self) -> str:
        metric = self.spec.task.metric_title
        test_error: object = self.tested.test_error
        if ends := self.tested.test_interval:
            test_error = f"{self.tested.test_error} (95% interval {ends[0]:.4g} to {ends[1]:.4g})"
        facts = {
            "Data": self.description,
            "Data fingerprint": self.data,
            "Genes": _list_genes(self.genes),
            "Parameters": self.parameters,
            f"As C with {self.spec.search.weight_type} weights, on a Cortex-M4": self.footprint,
            f"Validation {metric}": f"{self.validation_error:.6g}",
            f"Test {metric}": test_error,
            f"Test {metric} with eight-bit weights": self.tested.int8_test_error,
            **{f"Test {n}": s for n, s in self.tested.further_scores.items() if n != metric},
            "Test values within their 90% interval": self.tested.coverage,
            "Share of the network's correction applied": self.correction,
            f"Rise of the validation {metric} with an input shuffled": ", ".join(
                f"{name} {rise:g}" for name, rise in self.importance.items()
            ),
            "Bytes": ", ".join(f"{name} {size:,}" for name, size in self.file_bytes.items()),
            "Microseconds a window, on one thread of the exporting machine": ", ".join(
                f"{runtime} {time}" for runtime, time in self.microseconds.items()
            ),
        }
        lines = [f"    {name}: {fact}" for name, fact in facts.items() if fact not in (None, "")]
        for member in self.members or ():
            made_of = _list_genes(member.genes) or "a baseline"
            lines.append(f"    Member {member.id}, with weight {member.weight:.3g}: {made_of}")
        if self.alarm:
            lines += [
                f"    {way}, out of fold: {does}" for way, does in self.alarm.by_title.items()
            ]
        lines += [f"    Needs {need}" for need in self.needs]
        lines += [f"    Left out: {line}" for line in self.left_out]
        usage = "`python predict.py READINGS.csv` predicts; with `--help` it says what it needs."
        return "\n".join([f"# Model {self.name}", "", *lines, "", usage, ""])


def read_card(model: Path) -> Card:
    try:
        return Card.model_validate_json((model / CARD_FILE).read_bytes())
    except OSError:
        raise UserError(
            f"{model} has no {CARD_FILE}; give the folder of an exported model"
        ) from None
    except ValidationError as error:
        raise UserError(f"{model / CARD_FILE}: {explain(error)}") from None


def _list_genes(genes: Genes) -> str:
    return ", ".join(f"{name} {value}" for name, value in genes.items())
