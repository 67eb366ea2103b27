"""The cases that share one job of the workflow, and what that job asks of a machine."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.pipeline.launch import fingerprint_of
from dsgd_transient.pipeline.preview import Preview
from dsgd_transient.pipeline.study import Row

JOB_SECONDS = 600
"""A simulation that costs more is split by runs, unless `runs_per_job` says otherwise."""
MIN_RUNS_PER_JOB = 48
"""With fewer, a part's own interval is so wide that it runs on long after the whole case could stop."""
SECONDS_PER_THREAD = 10
MAX_THREADS = 16


@dataclass(frozen=True)
class Batch:
    """An experiment's simulations on one network, or all its exact and approximate cases."""

    rows: list[Row]
    preview: Preview

    @property
    def curves(self) -> list[str]:
        return [row.curves for row in self.rows]

    @property
    def config(self) -> dict[str, Any]:
        return self.preview.study.config_for(self.rows)

    @property
    def fingerprint(self) -> dict[str, Any]:
        return fingerprint_of(self.rows, self.preview.measurer)

    @property
    def seconds(self) -> float:
        """Roughly, on one core, for the cases that are not finished."""
        return sum(self.preview.cost(row).seconds for row in self.rows if not self.preview.measurer.finished(row))

    @property
    def runs(self) -> int:
        return max(self.preview.cost(row).runs for row in self.rows)

    @property
    def parts(self) -> int:
        """The number of jobs that share the runs."""
        if all(row.case.compares or row.case.tuned for row in self.rows):
            return 1
        if runs_per_job := self.preview.study.experiments[self.rows[0].label.experiment].runs_per_job:
            return max(1, math.ceil(self.runs / (LANES * math.ceil(runs_per_job / LANES))))
        seconds = sum(self.preview.cost(row).seconds for row in self.rows)
        return max(1, min(math.ceil(seconds / JOB_SECONDS), self.runs // MIN_RUNS_PER_JOB))

    @property
    def threads(self) -> int:
        """At most one for each block of runs."""
        return max(1, min(int(self.seconds / SECONDS_PER_THREAD), self.runs // self.parts // LANES, MAX_THREADS))

    @property
    def megabytes(self) -> int:
        unfinished = (row for row in self.rows if not self.preview.measurer.finished(row))
        return max((self.preview.cost(row).megabytes for row in unfinished), default=1000)

    @property
    def minutes(self) -> int:
        """Three times the rough cost. A job that still runs out of time resumes where it stopped."""
        sharing = self.threads * self.parts if self.rows[0].case.kind.sampled else 1
        return 10 + int(3 * self.seconds / sharing / 60)

    @property
    def priority(self) -> int:
        """The longest jobs start first."""
        return round(self.seconds)


def simulated_batches(preview: Preview) -> dict[str, dict[tuple[str, str], Batch]]:
    """By experiment, and then by topology and n, as they are written in a path."""
    found: dict[str, dict[tuple[str, str], Batch]] = defaultdict(dict)
    for row in preview.study.rows:
        if row.case.kind.sampled:
            experiment, topology, _ = row.place
            found[experiment].setdefault((topology, str(row.n)), Batch([], preview)).rows.append(row)
    return dict(found)


def solved_batches(preview: Preview) -> dict[str, Batch]:
    """By experiment, as it is written in a path."""
    found: dict[str, Batch] = {}
    for row in preview.study.rows:
        if not row.case.kind.sampled:
            found.setdefault(row.place[0], Batch([], preview)).rows.append(row)
    return found
