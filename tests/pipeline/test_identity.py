import json
import shutil
import subprocess
import sys

import pytest
from studies import EXACT, SIMULATED, VERSIONS, opened, plan_of
from support import ROOT

from dsgd_transient.pipeline.planning.imports import PACKAGE

OWN = EXACT | {"name": "own", "networks": [{"file": str(ROOT / "examples/campus.csv")}]}
EXPERIMENTS = SIMULATED | {"name": "simulated", "networks": [{"topology": "ring", "sizes": [4, 5]}]}, OWN
DOCUMENTS = {"tabulate", "draw", "compose"}
NEW_RULE = "\n\n@algorithm('Lazy')\ndef lazy(x, gradient, step, mix):\n    return (x + mix(x)) / 2 - step * gradient\n"


def identities(**options):
    """By what they identify: the runs, each engine's estimates, and the other stages' tasks."""
    plan = plan_of(*EXPERIMENTS, claims=True, literature=True, **options)
    found = {("runs", name): case.store for name, case in plan.cases.items() if case.setup["runs"]}
    for task in plan.tasks.values():
        kind = plan.cases[task.subject].setup["engine"] if task.subject in plan.cases else task.stage
        found[kind, task.key] = task.identity
    return found


@pytest.fixture(scope="module")
def before():
    return identities()


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("__pycache__"))


def changed(before, after):
    assert before.keys() == after.keys()
    return {key for key in before if before[key] != after[key]}


def append(path, text="\n# edited\n"):
    path.write_text(path.read_text() + text)


def test_moving_the_install_and_adding_unrelated_records_changes_nothing(before, package):
    append(package / "algorithms/rules/basic.py", NEW_RULE)
    for name in ("problems/softmax.py", "problems/catalogue.py", "networks/catalogue.py", "api.py"):
        append(package / name)
    assert not changed(before, identities(package=package))


@pytest.mark.parametrize(
    ("file", "always", "never"),
    [
        ("engines/simulation/kernel.py", {"runs", "simulation"}, {"exact", "compare"}),
        ("engines/simulation/stopping.py", {"simulation"}, {"runs", "exact"}),
        ("analysis/crossing.py", {"simulation"}, {"runs"}),
        ("engines/exact/engine.py", {"exact", "compare", "ledger"}, {"runs", "simulation"}),
        ("problems/quadratic.py", {"runs", "simulation", "exact", "compare", "ledger"}, set()),
        ("networks/families.py", {"runs", "simulation", "compare", "ledger"}, set()),
    ],
)
def test_an_edit_changes_what_depends_on_it_and_no_more(before, package, file, always, never):
    append(package / file)
    kinds = {kind for kind, _ in changed(before, identities(package=package))}
    assert always | DOCUMENTS <= kinds and not never & kinds


def test_the_claims_depend_on_the_seeds(before, package):
    append(package / "model/seeds.py")
    assert ("ledger", "ledger/claims") in changed(before, identities(package=package))


def test_an_edit_to_a_plot_or_a_template_redraws_only_that(before, package):
    append(package / "report/page.html.jinja")
    append(package / "plots/figures/literature.py")
    assert {key for _, key in changed(before, identities(package=package))} == {"draw/literature", "compose/report"}


@pytest.mark.parametrize(
    ("library", "untouched"), [("scipy", set()), ("matplotlib", {"runs", "simulation", "exact", "compare", "ledger"})]
)
def test_an_upgraded_library_reruns_what_imports_it(before, library, untouched):
    different = changed(before, identities(versions=VERSIONS | {library: "99"}))
    assert {kind for kind, _ in before.keys() - different} - {"tabulate"} == untouched


def test_an_algorithm_counts_by_what_it_computes(tmp_path):
    def name_with(body):
        (tmp_path / "mine.py").write_text(f"def rule(x, gradient, step, mix):\n    {body}\n")
        return list(plan_of(EXACT | {"algorithms": [{"file": "mine.py", "name": "rule"}]}, folder=tmp_path).cases)

    first = name_with("return mix(x - step * gradient)")
    assert first == name_with("sent = x - step * gradient; return mix(sent)  # tidied")
    assert first != name_with("return mix(x) - step * gradient")


TRACED = """
import json, pathlib, sys
from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.planfile import read_saved
from dsgd_transient.pipeline.stages import perform
plan, called = read_saved(pathlib.Path()).plan, {}
def note(frame, event, argument):
    if event == "call" and frame.f_code.co_flags & 1 and frame.f_code.co_filename not in files:
        caller = frame
        while caller and caller.f_code.co_name != "_find_and_load":
            caller = caller.f_back
        if not caller:  # It is not only being imported.
            files.add(frame.f_code.co_filename)
for job in plan.jobs:
    if job.tasks[0].stage in ("simulate", "estimate", "compare", "tabulate"):
        files = set()
        sys.setprofile(note)
        [perform(task, Context(plan, pathlib.Path())) for task in job.tasks]
        sys.setprofile(None)
        called[job.key] = list(files)
print(json.dumps(called))
"""


def test_a_job_declares_all_the_code_that_it_calls(tmp_path):
    plan = opened(tmp_path, *EXPERIMENTS).plan
    called = json.loads(subprocess.check_output([sys.executable, "-c", TRACED], cwd=tmp_path))
    assert {key.split("/")[0] for key in called} == {"simulate", "estimate", "compare", "tabulate"}
    for key, files in called.items():
        own = {file for file in files if file.startswith(str(PACKAGE))}
        undeclared = own - set(plan.job_of[key].files)
        # A catalogue only hands out records.
        assert len(own) > 5 and all(file.endswith(("catalogue.py", "stages.py")) for file in undeclared), undeclared
