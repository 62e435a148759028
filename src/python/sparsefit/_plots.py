"""A table model's effects as a matplotlib figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._effects import Axis, EffectTable

PANELS_PER_ROW = 3
PANEL_INCHES = (4.2, 3.2)
MOST_BARS = 16
FEWEST_BAR_PLACES = 5
MOST_TICKS = 12
LONGEST_LABEL = 24


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def draw_curves(panel: Any, table: EffectTable) -> list[Any]:
    panel.set_ylabel("effect on the margin")
    panel.tick_params(axis="x", labelrotation=30 if table.axes[0].is_date else 0)
    return list(panel.plot(table.axes[0].values(), table.effects))


def draw_bars(panel: Any, table: EffectTable) -> list[Any]:
    """Of many levels, those that move the margins most."""
    axis, (count, outputs) = table.axes[0], table.effects.shape
    shown = np.arange(count)
    if count > MOST_BARS:
        shown = np.argsort(-np.square(table.effects).sum(axis=1) * axis.shares, kind="stable")[:MOST_BARS]
        shown = shown[np.argsort(-table.effects[shown, -1], kind="stable")]
    places, height = np.arange(len(shown)), 0.8 / outputs
    bars = [panel.barh(places + (k + 0.5) * height - 0.4, table.effects[shown, k], height) for k in range(outputs)]
    panel.set_yticks(places, [shortened(axis.labels[at]) for at in shown], parse_math=False, fontsize="small")
    panel.set_ylim(max(len(shown), FEWEST_BAR_PLACES) - 0.5, -0.5)
    panel.locator_params(axis="x", nbins=5)
    panel.set_xlabel("effect on the margin" + (f" ({MOST_BARS} of {count:,})" if count > MOST_BARS else ""))
    return bars


def label_side(side: Any, axis: Axis, rotation: float) -> None:
    places = range(0, len(axis.labels), -(-len(axis.labels) // MOST_TICKS))
    labels = [shortened(axis.labels[at]) for at in places]
    side.set_ticks(places, labels, parse_math=False, fontsize="small", rotation=rotation)
    side.set_label_text(axis.name, parse_math=False)


def draw_grid(panel: Any, table: EffectTable, classes: Sequence[Any]) -> None:
    """Of several classes, the one that the pair moves most."""
    output = int(np.square(table.effects).sum(axis=(0, 1)).argmax())
    effects = table.effects[:, :, output].T
    reach = abs(effects).max() or 1
    image = panel.imshow(effects, cmap="RdBu_r", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
    panel.figure.colorbar(image, ax=panel).set_label(str(classes[output]) if classes else "", parse_math=False)
    label_side(panel.xaxis, table.axes[0], 90)
    label_side(panel.yaxis, table.axes[1], 0)


def figure_of(tables: Sequence[EffectTable], classes: Sequence[Any]) -> Any:
    """A panel per table. There are `classes` if each has an output."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError("plot needs matplotlib. Install it, or take the numbers from effects.") from None
    across, down = min(len(tables), PANELS_PER_ROW), -(-len(tables) // PANELS_PER_ROW)
    figure = pyplot.figure(figsize=np.multiply(PANEL_INCHES, (across, down)), layout="constrained")
    marks: list[Any] = []
    for place, table in enumerate(tables, 1):
        panel = figure.add_subplot(down, across, place)
        panel.set_title(table.name, parse_math=False)
        if len(table.axes) == 2:
            draw_grid(panel, table, classes)
        else:
            marks = draw_curves(panel, table) if table.axes[0].numbers else draw_bars(panel, table)
    if classes and marks:
        for text in figure.legend(marks, list(map(str, classes)), loc="outside right upper").get_texts():
            text.set_parse_math(False)
    return figure
