import pytest
import yaml
from studies import EXACT, preview_of, study_of
from support import ROOT

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.case import is_builtin
from dsgd_transient.pipeline.columns import setup_columns
from dsgd_transient.pipeline.config import Config, read_configs
from dsgd_transient.pipeline.provenance import as_json
from dsgd_transient.pipeline.publication import Publication
from dsgd_transient.pipeline.study import Study
from dsgd_transient.settings import validated

BASE = EXACT | {"networks": [{"topology": "ring", "sizes": [8]}]}
OWN_MOMENTUM = {"file": str(ROOT / "examples/algorithm.py"), "name": "momentum"}


def planned(**changes):
    preview = preview_of(BASE | changes)
    cases = [(row.label, row.case) for row in preview.unfinished()]
    return [(label, case, setup_columns(case, case.trial(preview.study.networks.of(case)))) for label, case in cases]


def read(folder, text, name="config.yaml"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def config_of(*paths):
    written = read_configs(paths)
    return validated(Config, written.values, written.folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rnus": 3}, "experiments[0].rnus: unknown key. Did you mean runs?"),
        ({"problem": {"kind": "ridge", "pennalty": 1}}, "problem.pennalty: unknown key. Did you mean penalty?"),
        ({"problem": {"kind": "lasso"}}, "experiments[0].problem: set kind to one of quadratic, ridge"),
        ({"problem": "ridge"}, "experiments[0].problem: must hold keys and values"),
        ({"threshold": 1}, "experiments[0].threshold: must be greater than 1, not 1"),
        ({"threshold": float("nan")}, "experiments[0].threshold: must be a finite number"),
        ({"max_steps": True}, "experiments[0].max_steps: must be a whole number"),
        ({"algorithms": ["adam"]}, "experiments[0].algorithms[0]: there is no algorithm 'adam'. Use "),
        ({"algorithms": "dsgd"}, "experiments[0].algorithms: must be a list"),
        ({"algorithms": [{"file": "no.py", "name": "f"}]}, "experiments[0].algorithms[0].file: there is no file"),
        ({"algorithms": ["momentum", OWN_MOMENTUM]}, "'momentum' appears 2 times. The tables could not tell"),
        ({"networks": []}, "experiments[0].networks: "),
        ({"networks": [{"topology": "ring"}]}, "experiments[0].networks[0]: a topology needs sizes"),
        ({"networks": [{"topology": "ring", "sizes": [8, 8]}]}, "networks[0].sizes: '8' appears 2 times"),
        ({"networks": BASE["networks"] * 2}, "experiments[0].networks[1]: ring with 8 agents appears twice"),
        (
            {"networks": [{"topology": "grid", "sizes": [10]}]},
            "grid, n = 10 (exact): a grid's size is a square",
        ),
        ({"problem": {"kind": "logistic"}}, "a: dsgd on ring, n = 8 (exact): the exact engine"),
        ({"problem": {"kind": "ridge", "dim": 16_000}, "runs": 20_000, "engines": ["simulation"]}, "8 GB"),
        ({"vary": {"name": ["b"]}}, "experiments[0].vary: 'name' cannot be varied"),
        ({"vary": {"threshold": [2, 0.5]}}, "experiments[0].vary.threshold: must be greater than 1"),
        ({"vary": {"algorithm.inertia": [0.5]}}, "No algorithm here has that constant"),
        ({"vary": {"step.ofset": [5]}}, "Did you mean offset?"),
        ({"algorithms": ["momentum"], "vary": {"algorithm.inertia": [2]}}, "inertia of momentum cannot be 2"),
        ({"vary": {"seed": list(range(20_001))}}, "20,001 cases, and the limit is 20,000"),
    ],
)
def test_a_bad_config_names_the_key_and_the_remedy(changes, message):
    with pytest.raises(InputError) as error:
        planned(**changes)
    assert message in str(error.value) and "\n" not in str(error.value)


def test_duplicate_names_are_refused():
    with pytest.raises(InputError, match="'a' appears 2 times"):
        study_of(BASE, BASE)
    with pytest.raises(InputError, match="'a seed=1' appears twice"):
        study_of(BASE | {"name": "a seed=1"}, BASE | {"vary": {"seed": [1]}})


def test_a_forgotten_dash_is_refused_with_its_line(tmp_path):
    text = "experiments:\n- name: a\n  networks:\n  - topology: ring\n    sizes: [8]\n    topology: grid\n"
    with pytest.raises(InputError, match=r"config.yaml, line 6: the key topology is repeated.*dash"):
        config_of(read(tmp_path, text))


def test_values_are_read_as_they_were_written(tmp_path):
    read(tmp_path, "x,y\n1,no\n2,yes\n", "rows.csv")
    text = """
claims: yes
experiments:
  - &first
    name: 1.10
    title: 2027-01-02
    problem: {kind: logistic, data: rows.csv, classes: [no, yes], penalty: 1e-3, scale: false}
    algorithms: [{name: momentum, inertia: 5e-1, label: 007}]
    max_steps: 1E7
    runs: 1_000
    networks: [{topology: ring, sizes: [010]}]
  - {<<: *first, name: off}
"""
    config = config_of(read(tmp_path, text))
    first, second = config.experiments
    assert (config.claims, first.name, first.title, second.name) == (True, "1.10", "2027-01-02", "off")
    assert (list(first.problem.classes), first.problem.penalty, first.problem.scale) == (["no", "yes"], 0.001, False)
    assert (first.max_steps, first.runs, first.networks[0].sizes) == (10**7, 1000, [10])
    assert (first.algorithms[0].load().constants, first.algorithms[0].title) == ({"inertia": 0.5}, "007")


def test_paths_start_from_the_config_that_names_them(tmp_path):
    text = "figures: {width: 5}\nexperiments: [{name: a, problem: {kind: ridge}, networks: [{file: net.csv}]}]"
    first, second = read(tmp_path / "one", text), read(tmp_path / "two", "seed: 3\nfigures: {font_size: 9}")
    for folder in ("one", "two"):
        read(tmp_path / folder, "0,1\n", "net.csv")
    for paths in ((first, second), (second, first)):
        config = config_of(*paths)
        assert config.experiments[0].networks[0].file == tmp_path / "one/net.csv"
        assert (config.seed, config.figures.width, config.figures.font_size) == (3, 5, 9)


def test_vary_changes_one_key_at_a_time():
    vary = {"step.theta": [4], "problem.curvatures": [[1, 5]], "batch": [4], "metric": ["average"], "local_steps": [2]}
    rows = planned(step={"scale": 3, "offset": 9}, vary=vary)
    assert [(label.variant, label.level, setup["step"]) for label, _, setup in rows] == [
        ("a theta=4", 4, "4/(k + 8)"),
        ("a curvatures=[1, 5]", 5, "3/(k + 9)"),
        ("a batch=4", 4, "3/(k + 9)"),
        ("a metric=average", None, "3/(k + 9)"),
        ("a local_steps=2", 2, "3/(k + 9)"),
    ]
    changed = [(len(case.problem.curvatures), case.batch, case.metric, case.local_steps) for _, case, _ in rows]
    assert changed[1:] == [(2, 1, "agents", 1), (1, 4, "agents", 1), (1, 1, "average", 1), (1, 1, "agents", 2)]


def test_one_key_of_a_default_step_can_be_varied():
    rows = planned(vary={"step.offset": [10, 100], "step.constant": [0.01]})
    assert [setup["step"] for *_, setup in rows] == ["3/(k + 10)", "3/(k + 100)", "0.01"]


def test_an_experiments_seed_is_the_configs_unless_it_has_its_own():
    study = study_of(BASE, BASE | {"name": "b", "seed": 0}, BASE | {"name": "c", "vary": {"seed": [1]}}, seed=7)
    assert [row.case.seed for row in study.rows] == [7, 0, 1]


def test_a_constant_is_varied_in_the_algorithms_that_have_it():
    study = study_of(BASE | {"algorithms": ["dsgd", "momentum"], "vary": {"algorithm.inertia": [0.5, "1e-1"]}})
    titles = [row.label.algorithm for row in study.rows]
    assert titles == ["dsgd", "momentum inertia=0.5", "dsgd", "momentum inertia=0.1"]
    assert study.rows[0].case == study.rows[2].case


def test_a_constant_inside_a_compressor_can_be_varied():
    choco = {"name": "choco", "compressor": {"kind": "random_k", "share": 0.1}}
    vary = {"algorithm.compressor.share": [0.5], "algorithm.compressor": [{"kind": "quantize", "levels": 4}]}
    rows = planned(algorithms=[choco], engines=["simulation"], problem={"kind": "ridge"}, vary=vary, runs=2)
    compressors = [(case.algorithm.load().constants["compressor"].kind, label.level) for label, case, _ in rows]
    assert compressors == [("random_k", 0.5), ("quantize", 4)]


def test_a_users_rule_may_have_a_built_in_name():
    study = study_of(BASE | {"algorithms": [OWN_MOMENTUM]}, BASE | {"name": "b", "algorithms": ["momentum"]})
    assert [is_builtin(row.case.algorithm) for row in study.rows] == [False, True]
    assert len(planned(algorithms=["momentum", OWN_MOMENTUM | {"label": "mine"}])) == 2


def test_two_forms_of_one_family_are_told_apart():
    rows = planned(networks=[{"topology": "expander", "degree": degree, "sizes": [8]} for degree in (3, 4)])
    assert [label.topology for label, *_ in rows] == ["expander degree=3", "expander degree=4"]


def test_the_config_that_the_report_shows_plans_the_same_cases():
    written = read_configs([ROOT / "src/dsgd_transient/starter.yaml"])
    written.values["experiments"] += [
        BASE | {"problem": {"kind": "logistic"}, "engines": ["approximate"], "vary": {"problem.split": ["by_label"]}},
        BASE | {"name": "b", "algorithms": [{"name": "momentum", "inertia": 0.5}], "step": {"offset": 9}},
    ]
    written.values["experiments"][0]["engines"] = ["exact"]
    study = Study(written.values, written.folder)
    shown = Study(yaml.safe_load(Publication(study, "figures", [], []).config_text), written.folder)
    assert [as_json(row.case, str) for row in shown.rows] == [as_json(row.case, str) for row in study.rows]
