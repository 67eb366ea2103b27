"""A case's columns of the `cases` frame, in the order in which they become known."""

import math
from dataclasses import replace
from typing import Any

from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.pipeline.case import Case, RecentNetworks, is_builtin
from dsgd_transient.steps import Decaying, Step
from dsgd_transient.theory.closed_form import Prediction
from dsgd_transient.trials.estimates import Endpoint, Estimate
from dsgd_transient.trials.trial import Trial
from dsgd_transient.tuning.outcome import Outcome

AS_SET = ("engine", "threshold", "horizon", *Endpoint.model_fields)


def planned_columns(case: Case, networks: RecentNetworks) -> dict[str, Any]:
    """What the config itself tells. A default step is taken to fall as 1/k, or without an optimum as 1/√k."""
    step, family = case.conditions["step"] or Step(), FAMILIES.get(case.network.topology or "")
    fixed_symmetric = not (family.directed or family.changing) if family else networks.of(case).mixing.modal
    usual_power = 1 if case.problem.has_optimum else 0.5
    return configured_columns(case) | {
        "engine": case.kind.name,
        "modal": fixed_symmetric and case.conditions["local_steps"] == 1 and not case.link_failure,
        "step_power": None if step.constant or step.stages or step.is_tuned else step.power or usual_power,
    }


def configured_columns(case: Case) -> dict[str, Any]:
    conditions = {key: value for key, value in case.conditions.items() if key != "step"}
    return {key: getattr(case, key) for key in AS_SET} | {
        **conditions,
        "tuned": case.tuned,
        "problem": case.problem.kind,
        "problem_words": case.problem.described(),
        "placement": case.problem.arrangement,
        "algorithm_name": case.algorithm.name,
        "builtin": is_builtin(case.algorithm),
        "family": case.network.topology or "",
    }


def setup_columns(case: Case, trial: Trial) -> dict[str, Any]:
    network, schedule = trial.network, trial.schedule
    decaying = schedule if isinstance(schedule, Decaying) else None
    return configured_columns(case) | {
        "dim": trial.rule.dim,
        "weights": network.weights,
        "read": network.summary,
        "n": network.n,
        "modal": bool(network.mixing.modal),
        "messages": float(trial.messages),
        "bits": float(trial.bits),
        "runs": case.runs if case.kind.sampled else 0,
        "step": str(schedule),
        "step_size": schedule.size,
        **{f"step_{key}": getattr(decaying, key, None) for key in ("scale", "offset")},
        "step_power": decaying.power if decaying and not case.tuned else None,
    }


def result_columns(case: Case, trial: Trial, estimate: Estimate, prediction: Prediction | None) -> dict[str, Any]:
    """All but the case's label, as JSON, which has no NaN or infinity."""
    model = trial.oracle.model
    columns: dict[str, Any] = setup_columns(case, trial) | {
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
        columns |= {"heterogeneity": model.heterogeneity, "noise": model.total_noise}
    elif "noise" in columns:
        columns["noise"] /= case.batch
    return {key: as_json(value) for key, value in columns.items()}


def as_json(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def comparison_columns(case: Case, own: Outcome, sgd: Outcome) -> dict[str, Any]:
    """For a case with a budget or a target. Centralized SGD's columns start with `sgd_`."""
    trial = replace(own.method.trial, schedule=own.schedule)
    found = own.columns | {f"sgd_{name}": value for name, value in sgd.columns.items()}
    return result_columns(case, trial, Estimate("ok"), None) | {key: as_json(value) for key, value in found.items()}
