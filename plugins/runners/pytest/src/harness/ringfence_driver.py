"""A plugin of pytest's that tries each mutant against the tests that reach it.

Once the tests are collected, a fork runs them as usual and notes what each reaches. Every trial
is another fork from that same point, so none sees what an earlier one left in memory.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from ringfence_switch import FOLDER, SWITCH

# A trial hangs once it has taken this many times its tests' own time, and so many seconds more:
# of the processor, or on the clock.
PATIENCE, BUSY_SECONDS, IDLE_SECONDS = 5, 0.5, 4.0

REACH = os.path.join(FOLDER, f"reach-{os.getpid()}")
clock = time.perf_counter
around: Callable[[Any], Any] = pytest.hookimpl(hookwrapper=True, tryfirst=True)


class Recorder:
    """Notes for each test that passes its time, with its fixtures', and the mutants that it reaches."""

    def __init__(self, items: list[Any]) -> None:
        self.places = {id(item): place for place, item in enumerate(items)}
        self.tests: list[tuple[int, float, list[int]]] = []
        self.has_passed = True
        self.slowest_setup = 0.0

    @around
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        SWITCH.seen, SWITCH.driven, self.has_passed = set(), os.getpid(), True
        start = clock()
        yield
        if self.has_passed and SWITCH.seen:
            self.tests.append((self.places[id(item)], clock() - start, sorted(SWITCH.seen)))
        SWITCH.seen, SWITCH.driven = set(), 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.has_passed &= report.passed
        if report.when == "setup":
            self.slowest_setup = max(self.slowest_setup, report.duration)

    def pytest_sessionfinish(self) -> None:
        with open(REACH, "w") as file:
            json.dump([self.slowest_setup, self.tests], file)


class Failures:
    """Counts failures, those of subtests too."""

    count = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.count += report.failed


@around
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    """Coverage would only slow the trials down."""
    vars(early_config.known_args_namespace).update(cov_source=[])
    yield


@around
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    """The tests have to run in this process, and not in those of pytest-xdist."""
    if hasattr(config.option, "numprocesses"):
        vars(config.option).update(numprocesses=0, dist="no", tx=[])
    yield


@around
def pytest_collection_modifyitems(items: list[Any]) -> Iterator[None]:
    yield
    if only and is_outermost:
        items[:] = [item for item in items if item.name.split("[")[0].split(".")[-1] in only]


@around
def pytest_runtestloop(session: Any) -> Iterator[None]:
    global is_outermost
    if is_outermost:
        is_outermost = False
        os.environ["RINGFENCE_DRIVEN"] = "1"
        sys.stdout.flush()
        gc.freeze()
        if child := os.fork():
            status = os.waitpid(child, 0)[1]
            try:
                try_all(session.items)
            finally:
                os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 3)
        session.config.pluginmanager.register(Recorder(session.items))
    yield


def try_all(items: list[Any]) -> None:
    with open(REACH) as file:
        setup, tests = json.load(file)
    reaching: dict[int, list[tuple[Any, float]]] = {}
    # Quick tests first.
    for place, seconds, numbers in sorted(tests, key=lambda it: (round(it[1], 1), it[0])):
        SWITCH.log("used", items[place].name.split("[")[0])
        for number in numbers:
            reaching.setdefault(number, []).append((items[place], seconds))
    for number in reaching:
        SWITCH.log("reached", number)
    killer = None
    for number, its_tests in sorted(reaching.items()):
        # What caught one mutant is likely to catch its neighbour.
        its_tests.sort(key=lambda it: it[0] is not killer)
        failed = trial(number, its_tests, setup)
        if failed is None:
            SWITCH.log("missed", number)
        # The test may fail for another reason, such as that it needs an earlier one.
        elif trial(0, its_tests[: failed + 1], setup) is None:
            killer = its_tests[failed][0]
            SWITCH.log("caught", number)


def trial(number: int, tests: list[tuple[Any, float]], setup: float) -> int | None:
    """Runs tests with one mutant on, and gives the index of the first that does not pass."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            run_until_failure(number, tests, setup, writer)
        finally:
            os._exit(0)
    os.close(writer)
    passed = 0
    while passed < len(tests):
        patience = IDLE_SECONDS + PATIENCE * (tests[passed][1] + setup)
        if not (select.select([reader], [], [], patience)[0] and os.read(reader, 1) == b"."):
            break
        passed += 1
    os.close(reader)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return passed if passed < len(tests) else None


def run_until_failure(
    number: int, tests: list[tuple[Any, float]], setup: float, writer: int
) -> None:
    os.setpgrp()
    write = os.write
    SWITCH.active = number
    failures = Failures()
    config = tests[0][0].config
    config.pluginmanager.register(failures)
    vars(config.get_terminal_writer()).update(write=lambda *_, **__: None)
    for (item, seconds), (following, _) in zip(tests, [*tests[1:], (None, 0.0)]):
        signal.setitimer(signal.ITIMER_PROF, BUSY_SECONDS + PATIENCE * (seconds + setup))
        # Describing a failure takes longer than most tests.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        if failures.count:
            with contextlib.suppress(Exception):
                item.session._setupstate.teardown_exact(None)
            write(writer, b"F")
            return
        write(writer, b".")


with open(os.path.join(FOLDER, "only")) as names:
    only = set(names.read().splitlines())
# A test may run pytest itself.
is_outermost = "RINGFENCE_DRIVEN" not in os.environ
