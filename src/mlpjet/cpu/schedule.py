"""The words that tell the threads what to do, as Python writes them and the scheduler reads them."""

import ctypes
import sys
from functools import cache

# A schedule is these words, then the index where each phase's tasks start and the last one ends, then tasks.
PHASES, PANEL_WIDTH, PANELS_AT_A_TIME, YIELD_ADDRESS, PHASE_STARTS = range(5)
TASK_WORDS, EVERY_PANEL = 3, -1
# A job is these words, then a claim for each piece. Words that threads write have 128 bytes to themselves.
STEPS_ADDRESS, STEP_COUNT, PIECES = range(3)
SPACING = 16
DONE, CLAIMS = SPACING, 2 * SPACING


@cache
def yield_address() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0
