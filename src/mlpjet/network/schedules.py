"""A schedule maps progress through training, an array of numbers from 0 to 1, to a factor."""

from collections.abc import Callable

import numpy as np

Schedule = Callable[[np.ndarray], np.ndarray | float]


def constant(progress: np.ndarray) -> float:
    return 1.0


def linear(progress: np.ndarray) -> np.ndarray:
    """Falls evenly to zero."""
    return 1 - progress


def cosine(progress: np.ndarray) -> np.ndarray:
    """Falls to zero along half a cosine wave."""
    return 0.5 + 0.5 * np.cos(np.pi * progress)


def warm_up(schedule: Schedule, share: float = 0.05) -> Schedule:
    """Rises from zero over the first `share` of training, then follows `schedule`."""
    return lambda progress: (
        np.minimum(progress / share, 1) * schedule(np.maximum(progress - share, 0) / (1 - share))
    )


SCHEDULES: dict[str, Schedule] = {
    "constant": constant,
    "linear": linear,
    "cosine": cosine,
    "warm_linear": warm_up(linear),
    "warm_cosine": warm_up(cosine),
}


def choose_schedule(schedule: str | Schedule) -> Schedule:
    if callable(schedule):
        return schedule
    if schedule not in SCHEDULES:
        raise ValueError(f"schedule must be one of {', '.join(SCHEDULES)}, or a function, not {schedule!r}.")
    return SCHEDULES[schedule]
