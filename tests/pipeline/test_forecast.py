import re

import pytest
from studies import EXACT, SIMULATED, plan_of, run
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.pipeline.forecast import forecast, what_is_left
from dsgd_transient.pipeline.progress import StepReporter


def rings(*sizes):
    return {"networks": [{"topology": "ring", "sizes": list(sizes)}]}


def said(plan):
    return forecast(plan, plan.tasks.values())


def own(name):
    return {"algorithms": [{"file": str(ROOT / "examples/algorithm.py"), "name": name}]}


@pytest.mark.parametrize(
    "changes",
    [
        {"algorithms": ["dsgd", "edas"]},
        own("momentum"),
        own("clipped"),
        {"problem": {"kind": "ridge"}},
        {"problem": {"kind": "logistic", "split": "by_label"}, **rings(4, 6)},
        {"link_failure": 0.3},
        {"local_steps": 3, **rings(4, 6)},
        {"threshold": 1.1},
    ],
    ids=lambda changes: str(changes)[-40:],
)
def test_the_forecast_steps_are_within_a_factor_of_3_of_those_taken(changes):
    experiment = SIMULATED | rings(8, 10) | changes
    plan, results = plan_of(experiment), dt.sweep({"experiments": [experiment]}, threads=1)
    for row, case in zip(plan.rows, results.cases.itertuples(), strict=True):
        assert 1 / 3 < plan.cases[row.case].steps / results.curves(case).step.iloc[-1] < 3


def test_the_momentum_example_on_a_ring_of_64_is_known_to_need_55_million_steps():
    [case] = plan_of(SIMULATED | own("momentum") | rings(64) | {"max_steps": 10**12}).cases.values()
    assert 55e6 < case.steps < 3 * 55e6


@pytest.mark.parametrize(("problem", "engine"), [("quadratic", "exact"), ("logistic", "approximate")])
def test_a_simulation_that_cannot_finish_points_to_an_engine_that_can(problem, engine):
    text = said(plan_of(SIMULATED | {"problem": {"kind": problem}} | rings(4, 100)))
    [warning] = [line for line in text.splitlines() if "max_steps" in line]
    assert "n = 100" in warning and f"engines: [{engine}]" in warning


def test_every_kind_of_job_has_its_line_and_a_file_is_described_once():
    campus = {"networks": [{"file": str(ROOT / "examples/campus.csv")}], "algorithms": ["dsgd", "dgd"]}
    text = said(plan_of(EXACT | campus, claims=True))
    headings = re.findall(r"^  (\D+?)(?: \(.*\))? +\d+ (?:s|min)$", text, re.MULTILINE)
    assert headings == ["a", "standard topologies", "ledgers", "tables", "figures", "report", "start-up", "in all"]
    assert text.count("campus.csv: 10 agents") == 1


def test_stored_runs_are_taken_off_the_forecast(tmp_path):
    def share_left(**changes):
        plan = plan_of(SIMULATED | changes)
        task = plan.jobs[0].tasks[-1]
        return what_is_left([task], plan, tmp_path)[0].seconds / task.seconds

    assert share_left() == 1
    run(tmp_path, SIMULATED)
    assert share_left(threshold=4) == 0 and 0.5 <= share_left(runs=80) < 0.7


def test_small_cases_share_a_job_and_a_large_one_is_split():
    assert len(plan_of(EXACT | rings(*range(3, 23))).jobs[0].tasks) == 20
    plan = plan_of(SIMULATED | {"problem": {"kind": "ridge"}, "runs": 200} | rings(4, 50))
    parts = [job for job in plan.jobs if job.tasks[0].stage == "part"]
    assert len(parts) > 1 and all(len(job.tasks) == 1 and job.threads > 1 for job in parts)
    assert [run for job in parts for run in range(*job.tasks[0].runs)] == list(range(200))


def test_only_a_long_task_reports_its_step(tmp_path, capsys):
    report = StepReporter(plan_of(SIMULATED).jobs[0].tasks[0], tmp_path)
    report(10)
    report.due = 0
    report(1000)
    assert re.fullmatch(r"\S+: step 1,000 after \d+ s\n", capsys.readouterr().out) and report.path.read_text() == "1000"
