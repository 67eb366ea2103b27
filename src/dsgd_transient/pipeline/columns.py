"""A case's columns of the `cases` frame, in the order in which they become known."""

import math
from typing import Any

from dsgd_transient.analysis.prediction import Prediction
from dsgd_transient.model.estimates import Estimate
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case, is_builtin

AS_SET = ("engine", "metric", "threshold", "batch", "local_steps", "link_failure", "gossip_rounds", "seed", "horizon")


def setup_columns(case: Case, trial: Trial) -> dict[str, Any]:
    """What takes no spectrum and no run."""
    network, schedule = trial.network, trial.schedule
    decaying = schedule if isinstance(schedule, Decaying) else None
    return {key: getattr(case, key) for key in AS_SET} | {
        "problem": case.problem.kind,
        "problem_words": case.problem.described(),
        "placement": case.problem.arrangement,
        "dim": trial.rule.dim,
        "algorithm_name": case.algorithm.name,
        "builtin": is_builtin(case.algorithm),
        "family": case.network.topology or "",
        "weights": network.weights,
        "read": network.summary,
        "n": network.n,
        "modal": bool(network.mixing.modal),
        "messages": float(trial.messages),
        "bits": float(trial.bits),
        "runs": case.runs if case.kind.sampled else 0,
        "step": str(schedule),
        **{f"step_{key}": getattr(decaying, key, None) for key in ("scale", "offset", "power")},
    }


def result_columns(case: Case, trial: Trial, estimate: Estimate, prediction: Prediction | None) -> dict[str, Any]:
    """All but the case's label, as JSON, which has no NaN or infinity."""
    model = trial.oracle.model
    columns = setup_columns(case, trial) | {
        "gap": trial.network.gap,
        "status": estimate.status,
        "transient_time": estimate.value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "note": estimate.note,
        "predicted": prediction and prediction.total,
        **{f"from_{part}": getattr(prediction, part, None) for part in ("heterogeneity", "hessians", "noise")},
        **trial.instance.facts,
    }
    if model is not None:
        columns |= {"heterogeneity": model.heterogeneity, "noise": float(model.noise.sum(axis=1).mean())}
    elif "noise" in columns:
        columns["noise"] /= case.batch
    return {key: as_json(value) for key, value in columns.items()}


def as_json(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
