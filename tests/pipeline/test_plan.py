import os

import pytest

from dsgd_transient import InputError
from dsgd_transient.pipeline.forecast import forecast
from dsgd_transient.pipeline.plan import make_plan
from dsgd_transient.pipeline.planfile import load_plan

BASE = {"name": "a", "problem": {"kind": "quadratic"}, "networks": [{"topology": "ring", "sizes": [8]}]}


def plan_of(folder, **changes):
    return make_plan({"experiments": [BASE | changes]}, folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rnus": 3}, "experiments[0].rnus: unknown key. Did you mean runs?"),
        (
            {"problem": {"kind": "ridge", "pennalty": 1}},
            "experiments[0].problem.pennalty: unknown key. Did you mean penalty?",
        ),
        ({"problem": {"kind": "lasso"}}, "experiments[0].problem: set kind to one of quadratic, ridge"),
        ({"problem": "ridge"}, "experiments[0].problem: must hold keys and values"),
        ({"threshold": 1}, "experiments[0].threshold: must be greater than 1, not 1"),
        ({"threshold": float("nan")}, "experiments[0].threshold: must be a finite number"),
        ({"max_steps": True}, "experiments[0].max_steps: must be a whole number"),
        ({"step": {"scale": 3}}, "experiments[0].step: give both scale and offset, or theta alone"),
        ({"algorithms": ["adam"]}, "experiments[0].algorithms[0]: must be 'dsgd', 'dgd'"),
        ({"algorithms": "dsgd"}, "experiments[0].algorithms: must be a list"),
        ({"algorithms": [{"file": "no.py", "name": "f"}]}, "experiments[0].algorithms[0].file: there is no file"),
        ({"networks": []}, "experiments[0].networks: "),
        ({"networks": [{"topology": "ring"}]}, "experiments[0].networks[0]: a topology needs sizes"),
        (
            {"networks": [{"topology": "ring", "sizes": [8, 8]}]},
            "experiments[0].networks[0].sizes: '8' appears 2 times",
        ),
        ({"networks": BASE["networks"] * 2}, "experiments[0].networks[1]: ring with 8 agents appears twice"),
        ({"networks": [{"topology": "grid", "sizes": [10]}]}, "experiments[0].networks[0]: a grid's size is a square"),
        (
            {"networks": [{"topology": "expander", "degree": 3, "sizes": [9]}]},
            "networks[0]: no expander of 9 agents has degree 3",
        ),
        (
            {"problem": {"kind": "logistic"}, "engines": ["exact"]},
            "the exact engine needs a quadratic or ridge problem",
        ),
        ({"problem": {"kind": "logistic", "classes": [1, 11]}}, "has no label '11'"),
        ({"problem": {"kind": "ridge", "dim": 16_000}, "runs": 20_000}, "the limit is 8 GB"),
        ({"vary": {"name": ["b"]}}, "experiments[0].vary: 'name' cannot be varied"),
        ({"vary": {"threshold": [2, 0.5]}}, "experiments[0].vary.threshold: must be greater than 1"),
    ],
)
def test_a_bad_config_names_the_key_and_the_remedy(tmp_path, changes, message):
    with pytest.raises(InputError) as error:
        plan_of(tmp_path, **changes)
    assert message in str(error.value) and "\n" not in str(error.value)


def test_duplicate_names_are_refused(tmp_path):
    with pytest.raises(InputError, match="'a' appears 2 times"):
        make_plan({"experiments": [BASE, BASE]}, tmp_path)


def test_numbers_that_yaml_reads_as_text(tmp_path):
    as_text = plan_of(tmp_path, max_steps="1e6", problem={"kind": "quadratic", "noise_variance": "1e-3"})
    assert as_text == plan_of(tmp_path, max_steps=10**6, problem={"kind": "quadratic", "noise_variance": 0.001})


def test_a_case_is_named_by_its_own_settings_alone(tmp_path):
    [name] = plan_of(tmp_path)["jobs"]
    assert name in plan_of(tmp_path, name="b", networks=[{"topology": "ring", "sizes": [5, 8]}])["jobs"]
    for changes in ({"runs": 100}, {"threshold": 3}, {"weights": "metropolis"}, {"step": {"theta": 4}}):
        assert name not in plan_of(tmp_path, **changes)["jobs"]


def test_vary_changes_one_key_at_a_time(tmp_path):
    plan = plan_of(tmp_path, step={"scale": 3, "offset": 9}, vary={"step.theta": [4], "problem.curvatures": [[1, 5]]})
    assert [(row["experiment"], row["level"]) for row in plan["rows"]] == [("a theta=4", 4), ("a curvatures=[1, 5]", 5)]
    first, second = (job["settings"] for job in plan["jobs"].values())
    assert (first["step"]["theta"], first["problem"]["curvatures"]) == (4, [1])
    assert (second["step"]["offset"], second["problem"]["curvatures"]) == (9, [1, 5])


def test_two_forms_of_one_family_are_told_apart(tmp_path):
    networks = [{"topology": "expander", "degree": degree, "sizes": [8]} for degree in (3, 4)]
    assert [row["topology"] for row in plan_of(tmp_path, networks=networks)["rows"]] == [
        "expander degree=3",
        "expander degree=4",
    ]


def test_the_forecast_names_what_cannot_finish(tmp_path):
    plan = plan_of(tmp_path, networks=[{"topology": "ring", "sizes": [8, 100]}])
    [warning] = [line for line in forecast(plan).splitlines() if "max_steps" in line]
    assert "n = 100" in warning and "engines: [exact]" in warning


def test_a_large_case_is_split_into_whole_blocks(tmp_path):
    [job] = plan_of(tmp_path, runs=50, runs_per_job=20)["jobs"].values()
    assert job["parts"] == [(0, 24), (24, 48), (48, 50)]
    [job] = plan_of(tmp_path, problem={"kind": "ridge"}, networks=[{"topology": "ring", "sizes": [50]}])[
        "jobs"
    ].values()
    assert len(job["parts"]) > 1


def test_a_file_replaced_by_an_older_one_makes_a_new_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, path = {"experiments": [BASE | {"networks": [{"file": "g.txt"}]}]}, tmp_path / "g.txt"
    path.write_text("0 1\n1 2\n")
    before = load_plan(config, tmp_path)["jobs"].keys()
    path.write_text("0 2\n1 2\n")
    os.utime(path, (0, 0))
    assert load_plan(config, tmp_path)["jobs"].keys() != before
