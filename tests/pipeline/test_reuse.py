"""No stale number, and no finished work done again."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from studies import EXACT, RING_OF_10, SIMULATED, VERSIONS, opened, run, times, work
from support import ROOT, table_texts

import dsgd_transient as dt
from dsgd_transient.atomic import atomic
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.pipeline.context import ChangedError
from dsgd_transient.pipeline.job import run_job
from dsgd_transient.pipeline.storage import load_result

FROM_FILE = EXACT | {"problem": {"kind": "ridge"}, "networks": [{"file": "net.csv"}], "vary": {"seed": [0]}}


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
    run(tmp_path / "fresh", SIMULATED | {key: value for key, value in then.items() if key != "runs_per_job"})
    whole = simulated_steps()
    run(tmp_path / "reused", SIMULATED | first)
    earlier = simulated_steps()
    run(tmp_path / "reused", SIMULATED | then)
    added = simulated_steps()
    assert earlier > 0 and (added > 0) == computes
    assert added <= whole - 0.7 * min(earlier, whole)
    assert table_texts(tmp_path / "reused") == table_texts(tmp_path / "fresh")


def test_a_split_case_gives_the_same_tables(tmp_path):
    run(tmp_path / "whole", SIMULATED)
    assert run(tmp_path / "split", SIMULATED | {"runs_per_job": 16}).count("part") == 2 * 3
    assert table_texts(tmp_path / "split") == table_texts(tmp_path / "whole")


def test_a_new_size_is_the_only_case_that_runs(tmp_path):
    assert run(tmp_path, EXACT) == ["estimate", "estimate", "tabulate"]
    assert run(tmp_path, EXACT) == []
    assert run(tmp_path, EXACT | {"networks": [{"topology": "ring", "sizes": [5, 6, 8]}]}) == ["estimate", "tabulate"]
    assert run(tmp_path, EXACT | {"runs": 500, "max_steps": 100}) == ["tabulate"]


def test_a_moved_study_with_new_times_has_nothing_to_do(tmp_path):
    (study := tmp_path / "here").mkdir()
    (study / "net.csv").write_text(RING_OF_10)
    run(study, FROM_FILE)
    moved = shutil.copytree(study, tmp_path / "there", copy_function=shutil.copy)
    shutil.rmtree(study)
    assert run(moved, FROM_FILE) == [] and times(moved) == [1836]


@pytest.mark.parametrize("restored_in_time", [False, True])
def test_a_file_that_is_edited_during_a_run_leaves_no_result(tmp_path, monkeypatch, restored_in_time):
    from dsgd_transient.pipeline.case import NetworkSource

    (net := tmp_path / "net.csv").write_text(RING_OF_10)
    session, build, status = opened(tmp_path, FROM_FILE), NetworkSource.build, net.stat()

    def restore():
        net.write_text(RING_OF_10)
        os.utime(net, ns=(status.st_atime_ns, status.st_mtime_ns))

    def read_while_edited(source, seed):
        net.write_text(RING_OF_10 + "0,5\n")
        network = build(source, seed)
        restore()
        return network

    with monkeypatch.context() as patch, pytest.raises(ChangedError, match=r"net\.csv has changed"):
        patch.setattr(NetworkSource, "build", read_while_edited) if restored_in_time else net.write_text(
            RING_OF_10 + "0,5\n"
        )
        work(session)
    restore()
    run(tmp_path, FROM_FILE)
    assert times(tmp_path) == [1836]


def test_a_file_replaced_by_one_of_the_same_size_and_age_is_read_again(tmp_path):
    (net := tmp_path / "net.csv").write_text(RING_OF_10 + "0,5\n")
    run(tmp_path, FROM_FILE)
    first, status = times(tmp_path), net.stat()
    net.write_text(RING_OF_10 + "0,3\n")
    os.utime(net, ns=(status.st_atime_ns, status.st_mtime_ns))
    run(tmp_path, FROM_FILE)
    assert first != times(tmp_path) == [dt.transient_time(dt.Ridge(), dt.network(net), engine="exact").value]


READS_A_FILE = """
import pathlib
import dsgd_transient as dt
def problem(network, rng):
    size = float(pathlib.Path(__file__).with_name("size.txt").read_text())
    return dt.Quadratic(heterogeneity=size)(network, rng)
"""


def test_a_file_that_only_a_users_problem_knows_of_counts_too(tmp_path):
    (tmp_path / "mine.py").write_text(READS_A_FILE)
    own, found = EXACT | {"problem": {"kind": "custom", "file": "mine.py", "name": "problem"}}, []
    for size in ("2", "1"):
        (tmp_path / "size.txt").write_text(size)
        run(tmp_path, own)
        found.append(times(tmp_path)[1])
    assert found[0] > found[1] == 1360


def test_a_rule_that_changes_through_another_file_during_a_run_leaves_no_result(tmp_path, capsys):
    (size := tmp_path / "size.txt").write_text("1")
    rule = f"def rule(x, gradient, step, mix): return mix(x - float(open({str(size)!r}).read()) * step * gradient)"
    (tmp_path / "mine.py").write_text(rule)
    plan = opened(tmp_path, EXACT | {"algorithms": [{"file": "mine.py", "name": "rule"}]}).plan
    size.write_text("2")
    assert not run_job(plan.jobs[0], plan, tmp_path) and "has changed" in capsys.readouterr().err
    assert not list(tmp_path.glob("results/curves/*"))


def test_a_job_refuses_libraries_other_than_the_planned_ones(tmp_path):
    plan = opened(tmp_path, EXACT, versions=VERSIONS | {"scipy": "0.1"}).plan
    with pytest.raises(ChangedError, match="scipy"):
        run_job(plan.jobs[0], plan, tmp_path)


@pytest.mark.parametrize("pattern", ["curves/*ring-8*", "receipts/estimate/*ring-8*", "made/*.csv", "runs/*/*"])
def test_whatever_is_truncated_is_made_again(tmp_path, pattern):
    run(tmp_path, SIMULATED | {"threshold": 3} if pattern.startswith("runs") else SIMULATED)
    paths = list(tmp_path.glob(f"results/{pattern}"))
    for path in paths:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert paths and run(tmp_path, SIMULATED) and not run(tmp_path, SIMULATED)
    assert times(tmp_path)[1] == dt.transient_time(dt.Quadratic(), dt.network("ring", 8), runs=40).value


def test_stored_curves_load_with_pandas_and_equal_the_apis(tmp_path):
    run(tmp_path, SIMULATED)
    stored = pd.read_parquet(tmp_path / pd.read_csv(tmp_path / "figures/setups.csv").curves[1])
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
