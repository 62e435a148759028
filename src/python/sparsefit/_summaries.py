"""The JSON of `sparsefit summary` as the columns of frames."""

import math
from typing import Any

SUMMARY_PARTS = ("coefficients", "terms", "curves", "fit")
TEXTS = ("name", "term", "class", "kind", "at", "reason")


def summary_columns(summary: dict[str, Any], part: str) -> dict[str, list[Any]]:
    """A missing number is NaN."""
    if part == "fit":
        rows = [{key: value for key, value in summary.items() if key not in (*SUMMARY_PARTS, "seconds")}]
    elif part == "curves":
        rows = [curve | point for curve in summary["curves"] for point in curve.pop("points", [])]
    else:
        rows = summary[part]
    names = [*dict.fromkeys(key for row in rows for key in row if key != "reason"), "reason"]
    return {
        name: [math.nan if row.get(name) is None and name not in TEXTS else row.get(name) for row in rows]
        for name in names
    }
