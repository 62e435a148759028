"""What each term of a table's model adds to the margin, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._model import Model

SECONDS_PER_DAY = 86_400


@dataclass
class Axis:
    """The values of a column at which an effect is given. See model/effect_tables.hpp."""

    name: str
    labels: list[str]
    numbers: list[float]
    shares: list[float]
    is_date: bool

    def values(self) -> np.ndarray:
        """Numbers or times, or else the places of the levels."""
        numbers = np.array(self.numbers or range(len(self.labels)), dtype=float)
        return (
            (numbers * SECONDS_PER_DAY).round().astype("datetime64[s]").astype("datetime64[ms]")
            if self.is_date
            else numbers
        )


@dataclass
class EffectTable:
    name: str
    kind: str
    axes: list[Axis]
    effects: np.ndarray  # the axes' sizes x outputs


def effect_tables(model: Model, term: str) -> list[EffectTable]:
    tables = []
    for own in _core.list_effects(vars(model), term):
        axes = [Axis(*axis) for axis in own["axes"]]
        effects = own["effects"].reshape(*(len(axis.labels) for axis in axes), len(model.intercept))
        tables.append(EffectTable(own["name"], own["kind"], axes, effects))
    return tables


def effect_columns(tables: Sequence[EffectTable], classes: Sequence[Any]) -> dict[str, list[Any]]:
    """A row per place, and per class if there is an output for each. A column that would be empty is left out."""
    rows = []
    for table in tables:
        values = [axis.values().tolist() for axis in table.axes]
        for (*places, output), effect in np.ndenumerate(table.effects):
            row: dict[str, Any] = {"part": table.name}
            for axis, own, place, suffix in zip(table.axes, values, places, ("", "_2")):
                row |= {f"value{suffix}": own[place]} if axis.numbers else {f"level{suffix}": axis.labels[place]}
            row |= {"share": table.axes[0].shares[places[0]]} if len(places) == 1 and table.axes[0].shares else {}
            rows.append(row | {"effect": float(effect)} | ({"class": classes[output]} if classes else {}))
    names = ["part", "value", "level", "value_2", "level_2", "class", "effect", "share"]
    return {name: [row.get(name) for row in rows] for name in names if any(name in row for row in rows)}
