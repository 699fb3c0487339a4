"""Times one variant of a cell. See job in perfnb's package interpreted."""

from __future__ import annotations

import ast
import inspect
import json
import linecache
import os
import pprint
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from perfnb_turns import Turns

CELL = "<cell>"
# A batch of calls takes about so many nanoseconds, and only then is the clock read.
BATCH = 200_000


def parse(section: dict[str, Any]) -> ast.Module:
    """Parses a section at its place in the cell, and lets tracebacks quote it."""
    text: str = "\n" * max(section["Line"] - 1, 0) + section["Text"]
    lines = linecache.getlines(CELL)
    linecache.cache[CELL] = (0, None, lines + text.splitlines(keepends=True)[len(lines) :], CELL)
    return ast.parse(text, CELL)


def load(job: dict[str, Any]) -> Callable[[], object]:
    """Runs the setup, and returns the variant as a function that sees its names."""
    names: dict[str, Any] = {"__name__": "__cell__", **job["Params"]}
    exec(compile(parse(job["Setup"]), CELL, "exec"), names)  # noqa: S102
    module = ast.parse("def variant(): pass")
    function = module.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = parse(job["Variant"]).body or function.body
    own: dict[str, Callable[[], object]] = {}
    exec(compile(module, CELL, "exec"), names, own)  # noqa: S102
    if inspect.isgeneratorfunction(own["variant"]):
        sys.exit("a variant with yield would do no work when it is called; return a list")
    return own["variant"]


def contents(value: Any) -> object:
    """Returns what a result holds, without the addresses or the ellipses of its repr."""
    if hasattr(value, "tolist") or isinstance(value, Iterator):
        value = value.tolist() if hasattr(value, "tolist") else list(value)
    if isinstance(value, (list, tuple)):
        return [contents(item) for item in value]
    if isinstance(value, dict):
        return {key: contents(item) for key, item in value.items()}
    if object.__repr__(value) == repr(value):
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return contents(getattr(value, "__dict__", slots))
    return value


def run_until(variant: Callable[[], object], batch: int, nanoseconds: int) -> int:
    """Returns how many calls it made."""
    end, calls = time.monotonic_ns() + nanoseconds, 0
    while not calls or time.monotonic_ns() < end:
        for _ in repeat(None, batch):
            variant()
        calls += batch
    return calls


def measure(variant: Callable[[], object], turns: Turns) -> list[float]:
    stages, length = int(os.environ["PERFNB_STAGES"]), int(os.environ["PERFNB_STAGE_NS"])
    warmup = int(os.environ["PERFNB_WARMUP_NS"])
    batch = max(1, run_until(variant, 1, warmup) * BATCH // warmup)
    times = []
    for _ in range(stages):
        turns.align()
        began = turns.clock()
        calls = run_until(variant, batch, length)
        times.append((turns.clock() - began) * 1e9 / calls)
    turns.finish()
    return times


def main() -> None:
    sys.path[0] = os.getcwd()
    turns = Turns()
    try:
        variant = load(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
        answer = pprint.pformat(contents(variant())) if len(sys.argv) > 3 else json.dumps(measure(variant, turns))
    except Exception as error:  # noqa: BLE001
        # The author needs only the cell's own frames.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != CELL:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
    Path(sys.argv[2]).write_text(answer, encoding="utf-8", errors="backslashreplace")


if __name__ == "__main__":
    main()
