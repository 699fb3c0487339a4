"""Runs pytest for perfnb. The first argument names the request, and the others are pytest's.

It exits with 0 if it has answered, even of a test that failed.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from perfnb_turns import Turns

# So many calls make one of pytest-benchmark's rounds that reading the timer costs nothing.
MIN_ROUND_SECONDS = 0.002

turns = Turns()
timer = turns.clock


class Driver:
    """A plugin that chooses the tests, and notes how each one ends."""

    def __init__(self, tests: list[str] | None, seconds: float) -> None:
        self.tests, self.seconds = tests, seconds
        self.found: dict[str, dict[str, Any]] = {}
        self.broken: list[pytest.CollectReport] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> Iterator[None]:
        """Overrides the project's options that would skip, slow or scatter the benchmarks."""
        args += ["-q", "--continue-on-collection-errors", "--maxfail=0"]
        for plugin, option in [("xdist", "-n0"), ("pytest_cov", "--no-cov")]:
            if early_config.pluginmanager.has_plugin(plugin):
                args.append(option)
        if self.tests is None:
            args.append("--collect-only")
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        option = config.option
        option.benchmark_enable, option.benchmark_disable = bool(self.seconds), not self.seconds
        option.benchmark_only = option.benchmark_skip = option.benchmark_autosave = False
        option.benchmark_save = option.benchmark_json = option.benchmark_cprofile = None
        option.benchmark_compare, option.benchmark_compare_fail = [], None
        option.benchmark_max_time, option.benchmark_min_time = self.seconds, MIN_ROUND_SECONDS
        if turns.seated:
            option.benchmark_timer = "__main__.timer"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.broken.append(report)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        wanted = set(self.tests or [])
        items[:] = [
            item
            for item in items
            if "benchmark" in getattr(item, "fixturenames", ()) and (not wanted or item.nodeid in wanted)
        ]
        for item in items:
            self.found[item.nodeid] = {"id": item.nodeid, "file": os.path.relpath(item.path), "outcome": "passed"}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Iterator[None]:
        turns.align()
        yield
        turns.finish()
        if stats := getattr(item.funcargs["benchmark"], "stats", None):
            self.found[item.nodeid]["mean"] = stats.stats.mean

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.found[report.nodeid].update(outcome=report.outcome, output=report.longreprtext[-2000:])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Lists each file that cannot be imported as a test that fails, unless it holds only other tests."""
        for report in self.broken:
            path = session.config.rootpath / report.nodeid.split("::")[0]
            if not path.is_file() or b"bench" in path.read_bytes().lower():
                self.found[report.nodeid] = {"id": report.nodeid, "outcome": "failed", "output": report.longreprtext[-2000:]}


def main() -> int:
    request = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    sys.path[0] = os.getcwd()  # as under python -m pytest
    driver = Driver(request["tests"], request["seconds"])
    status = pytest.main(sys.argv[2:], plugins=[driver])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        return int(status)
    Path(request["answer"]).write_text(json.dumps(list(driver.found.values())), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
