import re

import pytest
from studies import EXACT, SIMULATED, preview_of, run, study_of
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.pipeline.batches import simulated_batches, solved_batches
from dsgd_transient.pipeline.publication import planned_cases
from dsgd_transient.pipeline.study import Study


def rings(*sizes):
    return {"networks": [{"topology": "ring", "sizes": list(sizes)}]}


def said(*experiments, **options):
    preview = preview_of(*experiments, **options)
    return preview.text(preview.unfinished())


@pytest.mark.parametrize(("problem", "engine"), [("quadratic", "exact"), ("logistic", "approximate")])
def test_a_simulation_that_cannot_finish_points_to_an_engine_that_can(problem, engine):
    experiment = SIMULATED | {"problem": {"kind": problem}} | rings(4, 300)
    with pytest.raises(dt.InputError, match=f"n = 300.* Use the {engine} engine; or set max_steps"):
        said(experiment)
    [warning] = [line for line in said(experiment | {"max_steps": 1000000}).splitlines() if "max_steps" in line]
    assert "n = 300" in warning and f"engines: [{engine}]" in warning


def test_each_experiment_and_ledger_has_its_cost_and_a_file_is_described_once():
    campus = {"networks": [{"file": str(ROOT / "examples/campus.csv")}], "algorithms": ["dsgd", "dgd"]}
    text = said(EXACT | campus, claims=True)
    headings = re.findall(r"^  (\D+?)(?: \(.*\))? +\d+ (?:s|min)$", text, re.MULTILINE)
    assert headings == ["a", "the ledger of claims", "in all"] and text.count("campus.csv: 10 agents") == 1


def test_finished_cases_cost_nothing(tmp_path):
    run(tmp_path, EXACT)
    assert said(EXACT, folder=tmp_path) == "" and "a (1 case)" in said(EXACT | rings(6, 8, 10), folder=tmp_path)


def test_only_a_large_simulation_is_split_and_gets_threads():
    batches = simulated_batches(preview_of(SIMULATED | {"problem": {"kind": "ridge"}, "runs": 200} | rings(4, 50)))["a"]
    small, large = batches["ring", "4"], batches["ring", "50"]
    assert (small.parts, small.threads) == (1, 1) and large.parts > 1 and large.threads > 1


MIXED = EXACT | {
    "algorithms": ["dsgd", {"name": "momentum", "inertia": 0.5}],
    "engines": ["exact", "simulation", "approximate"],
    "vary": {"threshold": [3, 4], "problem.placement": ["ordered"]},
    "networks": [
        {"topology": "ring", "sizes": [8, 6]},
        {"file": "campus.csv"},
        {"topology": "ring", "sizes": [20], "engines": ["approximate", "exact"]},
        {"topology": "expander", "degree": 3, "sizes": [8], "engines": ["simulation"]},
    ],
}


def test_a_jobs_config_has_exactly_its_cases_in_the_order_of_its_outputs():
    preview = preview_of(MIXED, folder=ROOT / "examples", seed=5)
    batches = [*simulated_batches(preview)["a"].values(), solved_batches(preview)["a"]]
    assert sum(len(batch.rows) for batch in batches) == len({row.curves for row in preview.study.rows}) == 72
    for batch in batches:
        assert [row.case for row in Study(batch.config, ROOT / "examples").rows] == [row.case for row in batch.rows]


def test_a_new_size_or_title_changes_no_other_simulations_params():
    def params(**changes):
        batch = simulated_batches(preview_of(SIMULATED | changes))["a"]["ring", "8"]
        return batch.config, batch.fingerprint

    assert params() == params(**rings(8, 12), title="New", runs_per_job=8) != params(threshold=3)


def test_curves_have_names_that_can_be_written_down():
    paths = [row.curves for row in study_of(MIXED | {"name": "my study"}, folder=ROOT / "examples").rows]
    assert paths[0] == "results/curves/my_study/ring/8/dsgd.threshold_3.exact.parquet"
    assert "results/curves/my_study/campus/10/momentum_inertia_0.5.placement_ordered.simulation.parquet" in paths


def test_names_that_differ_only_in_case_or_punctuation_get_files_of_their_own():
    rows = study_of(*(EXACT | {"name": name} for name in ("a b", "A_b", "a-b", "../..", "é/€"))).rows
    assert [row.place[0] for row in rows[::2]] == ["a_b", "A_b_2", "a-b_3", "unnamed", "é"]


@pytest.mark.parametrize(
    "changes",
    [
        {"local_steps": 2},
        {"step": {"constant": 0.1}},
        {"step": {"power": 0.7}},
        {"networks": [{"topology": name, "sizes": [4]} for name in ("directed_ring", "one_peer_exponential", "star")]},
    ],
)
def test_what_decides_the_figures_is_known_before_the_run(changes):
    planned = planned_cases(study_of(EXACT | changes), ["a"])
    found = dt.sweep({"experiments": [EXACT | changes]}).cases[planned.columns.drop("horizon")]
    assert planned.drop(columns="horizon").equals(found)
