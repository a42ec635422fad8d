"""The helper threads, and how many of them are worth using."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=512, thread_name_prefix="mlpjet")  # threads start only when needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads


def start(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """A helper that may never begin: callers do its share themselves, and then cancel it."""
    try:
        return _pool().submit(work, *arguments)
    except RuntimeError:  # the main thread has ended, or the system has no thread to spare
        return Future()


class Governor:
    """Uses fewer threads while other programs take the cores. The results are the same either way."""

    def __init__(self, limit: int) -> None:
        self._limit = self._fewer = limit
        self._retry_at, self._pause = 0.0, 0.0
        self._wall = self._worked = 0.0

    @property
    def threads(self) -> int:
        return self._limit if time.perf_counter() >= self._retry_at else self._fewer

    def record(self, threads: int, wall: float, worked: float) -> None:
        """Note that `threads` threads got `worked` seconds of processor time within `wall` seconds."""
        if threads < self._limit:
            return
        self._wall, self._worked = self._wall + wall, self._worked + worked
        if self._wall < 0.04:  # too short to tell a busy core from a slow wake-up
            return
        cores, self._wall, self._worked = self._worked / self._wall, 0.0, 0.0
        if cores > 0.8 * threads:
            self._pause = 0.0
            return
        self._fewer = max(1, int(cores + 0.2))
        self._retry_at = time.perf_counter() + self._pause  # one bad spell is forgiven
        self._pause = min(4.0, max(0.5, 2 * self._pause))
