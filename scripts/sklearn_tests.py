"""Runs the installed scikit-learn's tests of linear_model and svm with sparsefit's estimators in place of its own.

    PYTHONPATH=build/python .venv/bin/python scripts/sklearn_tests.py [PYTEST OPTIONS]

A case counts if it uses one of those estimators, and once for all values of its `solver`: by the first that is not
skipped. Cases that scikit-learn expects to fail do not count.
The script fails unless the failures are just those that sklearn_failures.txt lists.
"""

import inspect
import re
import sys
from collections.abc import Callable, Generator
from functools import cache, wraps
from pathlib import Path
from typing import Any

import pytest
from sklearn import linear_model, svm

import sparsefit

LIST = Path(__file__).with_name("sklearn_failures.txt")
PLACES = {name: module for module in (linear_model, svm) for name in sparsefit.__all__ if hasattr(module, name)}
OURS: tuple[Any, ...] = tuple(filter(inspect.isclass, (getattr(sparsefit, name) for name in PLACES)))
MENTION = re.compile(rf"\b({'|'.join(PLACES)})\b")


def listed_failures() -> set[str]:
    """The list has a line of reason, and the cases that fail for it indented below."""
    return {line.strip() for line in LIST.read_text().splitlines() if line.startswith(" ")}


@cache
def mentions_ours(function: Callable[..., Any]) -> bool:
    """Whether it names one of the estimators, or a function of its module that does."""
    reached = [inspect.unwrap(function)]
    for own in reached:
        for other in (
            inspect.unwrap(own.__globals__[name])
            for name in own.__code__.co_names
            if inspect.isfunction(own.__globals__.get(name))
        ):
            if other.__module__ == own.__module__ and other not in reached:
                reached.append(other)
    return any(MENTION.search(inspect.getsource(own)) for own in reached)


def parameters_of(item: pytest.Function) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def may_use_ours(item: pytest.Function) -> bool:
    """This only saves the time of the others."""
    given = parameters_of(item).values()
    return MENTION.search(repr(list(given))) is not None or any(
        mentions_ours(function) for function in (item.function, *given) if inspect.isfunction(function)
    )


def without_solver(item: pytest.Function) -> str:
    others = {name: value for name, value in parameters_of(item).items() if name != "solver"}
    return f"{item.nodeid.partition('[')[0]} {others!r}" if "solver" in parameters_of(item) else item.nodeid


class Tally:
    """A pytest plugin that chooses the cases and keeps their verdicts."""

    def __init__(self) -> None:
        self.verdicts: dict[str, tuple[str, bool]] = {}
        self.has_used_ours = False
        self.has_broken = False

    def swap_estimators(self) -> None:
        for name, module in PLACES.items():
            own = getattr(sparsefit, name)
            setattr(module, name, own if own in OURS else self.noticed(own))
        for kind in OURS:
            kind.__init__ = self.noticed(kind.__init__)

    def noticed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            self.has_used_ours = True
            return method(*arguments, **keywords)

        return call

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = filter(may_use_ours, items)
        self.cases = {item: without_solver(item) for item in items}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.has_broken |= report.failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Function) -> None:
        if self.cases[item] in self.verdicts:
            pytest.skip("it ran with another solver")
        # An estimator among the parameters was made before the case began.
        given = [*parameters_of(item).values()]
        given += [part for value in given if isinstance(value, tuple) for part in value]
        self.has_used_ours = any(isinstance(value, OURS) for value in given)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Function) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if hasattr(report, "wasxfail"):
            return report
        if report.failed or (report.when == "call" and report.passed and self.has_used_ours):
            self.verdicts[self.cases[item]] = (f"{item.path.stem}::{item.name}", report.passed)
        return report


def main(options: list[str]) -> int:
    tally = Tally()
    tally.swap_estimators()
    folders = [str(Path(module.__file__).parent) for module in (linear_model, svm)]
    root = str(Path(folders[0]).parent)
    settings = ["-q", "--tb=no", "-rN", "--disable-warnings", "-p", "no:cacheprovider", "-c", "/dev/null"]
    status = pytest.main([*folders, *settings, "--rootdir", root, "--confcutdir", root, *options], plugins=[tally])
    passed, failed = (
        {name for name, verdict in tally.verdicts.values() if verdict is wanted} for wanted in (True, False)
    )
    listed = listed_failures()
    surprises = [f"fails, but is not listed: {name}" for name in sorted(failed - listed)]
    # With options, only some of the cases may have run.
    surprises += [
        f"is listed, but does not fail: {name}" for name in sorted(listed & passed if options else listed - failed)
    ]
    print(*surprises, f"{len(passed)} pass, {len(failed)} fail", sep="\n")
    has_run = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not tally.has_broken
    return int(bool(surprises) or not has_run)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
