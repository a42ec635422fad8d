"""Timing and reporting, shared by the benchmarks."""

import gc
import multiprocessing
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def fastest(work: Callable[[], object], repeats: int = 5, calls: int = 1) -> float:
    """Seconds for one call: the best of `repeats` timings, after a call that warms up."""
    times = []
    with warnings.catch_warnings(action="ignore"):
        work()
        gc.collect()
        for _ in range(repeats):
            began = time.perf_counter()
            for _ in range(calls):
                work()
            times.append((time.perf_counter() - began) / calls)
    return min(times)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in a new process, so that one library's idle threads cannot slow another."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row at a time."""
    print("\n| " + " | ".join(header) + " |\n| --- |" + " ---: |" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
