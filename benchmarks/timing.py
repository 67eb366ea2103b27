"""Clocks, and a fresh process for each row."""

import multiprocessing
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    against: str = ""
    ratio: float | None = None
    megabytes: float | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:,.1f}×" if self.ratio < 100 else f"{self.ratio:,.0f}×"
        memory = "" if self.megabytes is None else f"{self.megabytes:,.0f}"
        return f"| {self.work} | {self.ours} | {self.against} | {ratio} | {memory} |"


def seconds(work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time) -> float:
    """The best of some repeats, since other load only ever adds time. Pass `time.perf_counter` for wall time."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def steps_per_second(work: Callable[[int], Any], budget: float = 0.5) -> float:
    """Time `work(steps)` on as many steps as fill the budget."""
    work(2)
    steps = 16
    while (took := seconds(lambda steps=steps: work(steps))) < budget / 2:
        steps = int(steps * min(budget / took, 30))
    return steps / min(took, seconds(lambda: work(steps), 2))


def peak_megabytes() -> float:
    """Linux's high-water mark. Unlike getrusage's, it does not carry over from the parent process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in a new process, so that the peak memory is this call's alone."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)
