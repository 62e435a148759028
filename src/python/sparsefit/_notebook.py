"""A fitted table model as a notebook shows it."""

from collections.abc import Sequence
from html import escape
from typing import Any

MOST_TERMS = 30
BAR_EMS = 10
LEFT = 'style="text-align:left"'


def term_row(term: dict[str, Any], largest: float) -> str:
    width = BAR_EMS * term["importance"] / largest
    bar = f'<div style="width:{width:.2f}em;height:0.8em;background:#4878a8"></div>'
    edf = f"{term['edf']:.1f}" if "edf" in term else ""
    return (
        f"<tr><td {LEFT}>{escape(term['name'])}</td><td {LEFT}>{escape(term['kind'])}</td><td>{edf}</td>"
        f"<td>{term['importance']:.3g}</td><td>{bar}</td></tr>"
    )


def terms_view(title: str, terms: Sequence[dict[str, Any]]) -> str:
    """The terms come from the most important."""
    head = f"<tr><th {LEFT}>term</th><th {LEFT}>kind</th><th>edf</th><th>importance</th><th></th></tr>"
    rows = "".join(term_row(term, terms[0]["importance"]) for term in terms[:MOST_TERMS])
    rest = f"<p><code>terms_</code> has {len(terms) - MOST_TERMS} more.</p>" if len(terms) > MOST_TERMS else ""
    return f"<div><pre>{escape(title)}</pre><table><thead>{head}</thead><tbody>{rows}</tbody></table>{rest}</div>"
