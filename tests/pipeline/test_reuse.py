"""No stale number, and no finished work done again."""

import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from studies import EXACT, RING_OF_10, SIMULATED, VERSIONS, measurer_of, run, times
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.atomic import atomic
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.pipeline import measuring
from dsgd_transient.pipeline.case import NetworkSource
from dsgd_transient.pipeline.provenance import PACKAGE, Sources
from dsgd_transient.pipeline.store import load_result


def from_file(path):
    return EXACT | {"problem": {"kind": "ridge"}, "networks": [{"file": path}], "vary": {"seed": [0]}}


@pytest.fixture
def measured(monkeypatch):
    """A function that tells how many cases were measured since it was last asked."""
    calls, real = [], measuring.answer
    monkeypatch.setattr(measuring, "answer", lambda *arguments: calls.append(1) or real(*arguments))
    return lambda: sum(calls.pop() for _ in range(len(calls)))


@pytest.fixture
def simulated_steps(monkeypatch):
    """A function that tells how many steps of single runs were simulated since it was last asked."""
    counts, advance = [], Runs.advance

    def counting(runs, step):
        before = sum(block.done for block in runs.blocks)
        yield from advance(runs, step)
        counts.append(LANES * (sum(block.done for block in runs.blocks) - before))

    monkeypatch.setattr(Runs, "advance", counting)
    return lambda: sum(counts.pop() for _ in range(len(counts)))


@pytest.mark.parametrize(
    ("first", "then", "computes"),
    [
        ({}, {"max_steps": 10**8}, False),
        ({}, {"threshold": 3}, False),
        ({}, {"runs_per_job": 16}, False),
        ({}, {"name": "renamed"}, False),
        ({}, {"runs": 80}, True),
        ({}, {"threshold": 1.5}, True),
        ({"max_steps": 700}, {}, True),
    ],
    ids=str,
)
def test_a_new_goal_computes_only_what_is_new_and_gives_a_fresh_runs_numbers(
    tmp_path, simulated_steps, first, then, computes
):
    fresh = run(tmp_path / "fresh", SIMULATED | then)
    whole = simulated_steps()
    run(tmp_path / "reused", SIMULATED | first)
    earlier = simulated_steps()
    reused = run(tmp_path / "reused", SIMULATED | then)
    added = simulated_steps()
    assert earlier > 0 and (added > 0) == computes
    assert added <= whole - 0.7 * min(earlier, whole)
    assert reused == fresh


def test_a_split_case_gives_the_same_tables(tmp_path, simulated_steps):
    measurer = measurer_of(SIMULATED, folder=tmp_path / "split")
    for row in measurer.study.rows:
        shares = [measurer.head_start(row, part, 3, 1, lambda step: None) for part in range(3)]
        assert [number for share in shares for number in share] == list(range(40))
    simulated_steps()
    split, extended = run(tmp_path / "split", SIMULATED), simulated_steps()
    assert split == run(tmp_path / "whole", SIMULATED) and extended < simulated_steps() / 2


def test_a_new_size_is_the_only_case_that_runs(tmp_path, measured):
    sizes = {"networks": [{"topology": "ring", "sizes": [5, 6, 8]}]}
    for changes, count in (({}, 2), ({}, 0), (sizes, 1), ({"runs": 500, "max_steps": 100}, 0)):
        run(tmp_path, EXACT | changes)
        assert measured() == count


def test_a_moved_study_computes_nothing(tmp_path, measured):
    (study := tmp_path / "here").mkdir()
    (study / "net.csv").write_text(RING_OF_10)
    run(study, from_file(study / "net.csv"))
    moved = shutil.copytree(study, tmp_path / "there", copy_function=shutil.copy)
    shutil.rmtree(study)
    assert times(moved, from_file(moved / "net.csv")) == [1836] and measured() == 1


def test_a_file_that_is_edited_and_restored_during_a_run_leaves_no_result(tmp_path, monkeypatch):
    (net := tmp_path / "net.csv").write_text(RING_OF_10)
    measurer, build, status = measurer_of(from_file(net), folder=tmp_path), NetworkSource.build, net.stat()
    measurer.study.networks.kept.clear()

    def read_while_edited(source, seed):
        net.write_text(RING_OF_10 + "0,5\n")
        network = build(source, seed)
        net.write_text(RING_OF_10)
        os.utime(net, ns=(status.st_atime_ns, status.st_mtime_ns))
        return network

    with monkeypatch.context() as patch, pytest.raises(dt.InputError, match=r"net\.csv has changed"):
        patch.setattr(NetworkSource, "build", read_while_edited)
        measurer.curves(measurer.study.rows[0])
    assert times(tmp_path, from_file(net)) == [1836]


def test_a_file_replaced_by_one_of_the_same_size_and_age_is_read_again(tmp_path):
    (net := tmp_path / "net.csv").write_text(RING_OF_10 + "0,5\n")
    first, status = times(tmp_path, from_file(net)), net.stat()
    net.write_text(RING_OF_10 + "0,3\n")
    os.utime(net, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert first != times(tmp_path, from_file(net)) == [dt.transient_time(dt.Ridge(), net, engine="exact").value]


OWN_PROBLEM = """
import dataclasses, pathlib, threading
import dsgd_transient as dt
import sizes

def problem(network, rng):
    value = float(pathlib.Path(__file__).with_name("value.txt").read_text())
    return {}
"""


def own_problem(folder, returned):
    (folder / "mine.py").write_text(OWN_PROBLEM.format(returned))
    return EXACT | {"problem": {"kind": "custom", "file": folder / "mine.py", "name": "problem"}}


def set_value(folder, value):
    """Both in a text file and in a module, which the next process would import afresh."""
    (folder / "value.txt").write_text(str(value))
    (folder / "sizes.py").write_text(f"VALUE = {value}" + "#" * value)
    sys.modules.pop("sizes", None)


@pytest.mark.parametrize(
    "returned",
    [
        "dt.Quadratic(heterogeneity=value)(network, rng)",
        "dt.Quadratic(noise_variance=value)(network, rng)",
        "dt.Quadratic(noise_variance=sizes.VALUE)(network, rng)",
        "dataclasses.replace(dt.Quadratic()(network, rng), step=dt.Step(theta=3 * value))",
    ],
)
def test_whatever_a_users_problem_reads_or_imports_counts_too(tmp_path, monkeypatch, measured, returned):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    own, found = own_problem(tmp_path, returned), []
    for value in (2, 1, 1):
        set_value(tmp_path, value)
        found.append(times(tmp_path, own)[1])
    assert found[0] != found[1] == found[2] == 1360 and measured() == 4


def test_a_problem_that_cannot_be_hashed_is_never_reused(tmp_path, monkeypatch, measured):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    set_value(tmp_path, 1)
    locked = "objective=lambda x, lock=threading.Lock(): x @ x"
    own = own_problem(tmp_path, f"dataclasses.replace(dt.Quadratic()(network, rng), {locked})")
    assert times(tmp_path, own) == times(tmp_path, own) and measured() == 4


def own_rule(folder, body):
    (folder / "mine.py").write_text(f"def rule(x, gradient, step, mix):\n    {body}\n")
    return EXACT | {"algorithms": [{"file": folder / "mine.py", "name": "rule"}]}


def test_an_algorithm_counts_by_what_it_computes(tmp_path, measured):
    for body, count in (
        ("return mix(x - step * gradient)", 2),
        ("sent = x - step * gradient; return mix(sent)  # tidied", 0),
        ("return mix(x) - step * gradient", 2),
    ):
        run(tmp_path, own_rule(tmp_path, body))
        assert measured() == count


def test_a_rule_that_changes_through_another_file_during_a_run_leaves_no_result(tmp_path):
    (size := tmp_path / "size.txt").write_text("1")
    own = own_rule(tmp_path, f"return mix(x - float(open({str(size)!r}).read()) * step * gradient)")
    measurer = measurer_of(own, folder=tmp_path)
    row = measurer.study.rows[0]
    assert not measurer.finished(row)
    size.write_text("2")
    with pytest.raises(dt.InputError, match="has changed"):
        measurer.curves(row)


@pytest.mark.parametrize(
    ("edited", "computes"),
    [("engines/exact/engine.py", True), ("problems/softmax.py", True), ("numba", True)]
    + [(name, False) for name in ("plots/style.py", "report/page.html.jinja", "seaborn")],
)
def test_any_edit_or_upgrade_draws_again_and_most_compute_again(tmp_path, edited, computes):
    package = shutil.copytree(PACKAGE, tmp_path / "moved", ignore=shutil.ignore_patterns("__pycache__"))
    before = Sources.now(VERSIONS)
    assert Sources.now(VERSIONS, package=package) == before
    if "/" in edited:
        (package / edited).write_text((package / edited).read_text() + "\n")
    after = Sources.now(VERSIONS if "/" in edited else VERSIONS | {edited: "99"}, package=package)
    assert after.drawing != before.drawing and (after.computing != before.computing) == computes


@pytest.mark.parametrize("pattern", ["finished/*", "runs/*/*"])
def test_whatever_is_truncated_in_the_store_is_made_again(tmp_path, pattern):
    run(tmp_path, SIMULATED | {"threshold": 3} if pattern.startswith("runs") else SIMULATED)
    paths = list(tmp_path.glob(f"results/store/{pattern}"))
    for path in paths:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    truth = dt.transient_time(dt.Quadratic(), dt.network("ring", 8), runs=40).value
    assert paths and times(tmp_path, SIMULATED)[1] == truth


def test_stored_curves_load_with_pandas_and_equal_the_apis(tmp_path):
    path = "results/curves/a/ring/8/dsgd.simulation.parquet"
    assert path in run(tmp_path, SIMULATED)["setups.csv"]
    stored = pd.read_parquet(tmp_path / path)
    direct = dt.transient_time(dt.Quadratic(), dt.network("ring", 8), runs=40)
    assert np.array_equal(stored.to_numpy(), direct.curves.reset_index().to_numpy())
    assert stored.attrs["result"]["transient_time"] == direct.value

    released = pd.read_parquet(ROOT / "tests/pipeline/format_1.parquet")
    assert list(stored) == list(released) and stored.attrs["format_version"] == 1
    assert all(released.attrs[part].keys() <= stored.attrs[part].keys() for part in ("settings", "result"))
    assert stored.attrs["settings"]["algorithm"] == "dsgd"


def test_curves_of_format_1_still_open():
    assert load_result(ROOT / "tests/pipeline/format_1.parquet")["transient_time"] == 1360


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as file:
        file.write(b"new")
        raise OSError("the disk is full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("table.csv", "old")]
