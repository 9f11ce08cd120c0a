"""The resource, and what the engine and the trainer say to each other.

A program builds its specs from the classes that are exported here.
"""

from searchrun.api.data import Data, Pivot, Resample
from searchrun.api.execution import Budget, Execution
from searchrun.api.objectives import Objective
from searchrun.api.overrides import SpaceOverrides
from searchrun.api.pod_template import PodTemplate, Resources
from searchrun.api.spec import Evaluation, Pbil, Reference, Search, Spec, Storage
from searchrun.api.tasks.custom import Custom, CustomGene
from searchrun.api.tasks.forecast import Forecast
from searchrun.api.tasks.rul import Alarm, Events, Rul, Threshold

__all__ = [
    "Alarm",
    "Budget",
    "Custom",
    "CustomGene",
    "Data",
    "Evaluation",
    "Events",
    "Execution",
    "Forecast",
    "Objective",
    "Pbil",
    "Pivot",
    "PodTemplate",
    "Reference",
    "Resample",
    "Resources",
    "Rul",
    "Search",
    "SpaceOverrides",
    "Spec",
    "Storage",
    "Threshold",
]
