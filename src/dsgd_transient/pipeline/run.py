"""Measure one case, or prepare some of its runs."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dsgd_transient.analysis.prediction import predicted_parts
from dsgd_transient.engines.measure import Measurement, measure_exact, measure_simulated
from dsgd_transient.model.curves import recorded_steps
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.progress import Progress


def run_case(
    case: Case,
    output: Path,
    progress: Progress,
    threads: int = 1,
    parts: Sequence[Path] = (),
    numbers: range | None = None,
) -> None:
    """Write the case's curves and result; or, given the `numbers` of some runs, their state, as one of its `parts`.

    Parts only give a head start. The whole case still applies its own stopping rule, and extends any that fall short.
    """
    trial = case.trial()
    if case.engine == "exact":
        save(output, case, trial, measure_exact(trial, case.threshold, progress))
        return

    from dsgd_transient.engines.simulation.runs import Runs
    from dsgd_transient.pipeline.checkpoint import Checkpoints

    runs = Runs(trial, numbers or range(case.runs), recorded_steps(case.max_steps), threads)
    checkpoints, checkpoint = Checkpoints(case, runs), output.parents[1] / "checkpoints" / f"{output.stem}.npz"
    for path in (checkpoint, *parts):
        checkpoints.restore(path)
    if runs.done:
        progress.say(f"resuming from step {runs.done:,}")

    def rest(step: int) -> None:
        progress(step)
        checkpoints.save_if_due(checkpoint)

    measurement = measure_simulated(runs, case.threshold, rest)
    if numbers:
        checkpoints.save(output)
    else:
        save(output, case, trial, measurement)
    checkpoint.unlink(missing_ok=True)


def save(output: Path, case: Case, trial: Trial, measurement: Measurement) -> None:
    from dsgd_transient.pipeline.storage import save_curves

    found = measurement.estimate
    result = describe(case, trial) | {
        "status": found.status,
        "transient_time": found.value,
        "ci_low": found.low,
        "ci_high": found.high,
    }
    # JSON has no NaN or infinity.
    result = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in result.items()
    }
    save_curves(output, measurement.curves, case.model_dump(mode="json"), result)


def describe(case: Case, trial: Trial) -> dict[str, Any]:
    """What is known of a case without running it."""
    network, instance = trial.network, trial.instance
    facts = {
        "weights": network.weights,
        "n": network.n,
        "gap": network.gap,
        "messages": network.messages * len(trial.rule.exchanges),
        "step_scale": trial.schedule.scale,
        "step_offset": trial.schedule.offset,
        "predicted": math.nan,
    }
    if instance.at_optimum:
        optimum = instance.at_optimum()
        facts |= {"heterogeneity": optimum.heterogeneity, "noise": float(optimum.noise.sum())}
        if case.algorithm == "dsgd":
            facts["predicted"] = sum(predicted_parts(trial, optimum, case.threshold))
    return facts | instance.facts
