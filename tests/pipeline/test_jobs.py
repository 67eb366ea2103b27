import json
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.atomic import atomic
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.model.curves import recorded_steps
from dsgd_transient.pipeline import checkpoint
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.dependencies import PACKAGE, dependencies
from dsgd_transient.pipeline.progress import Progress
from dsgd_transient.pipeline.run import run_case
from dsgd_transient.pipeline.storage import load_result

SETTINGS = {
    "seed": 0,
    "problem": {"kind": "ridge"},
    "network": {"topology": "ring", "n": 8},
    "algorithm": "dsgd",
    "step": None,
    "gossip_rounds": 1,
    "threshold": 2,
    "engine": "simulation",
    "runs": 41,
    "max_steps": 10**6,
}
CASE = Case(**SETTINGS)


def run(case, path, **options):
    run_case(case, path, Progress("case", 0), **options)
    return path


def test_stored_curves_load_with_pandas_and_equal_the_apis(tmp_path):
    stored = pd.read_parquet(run(CASE, tmp_path / "curves/a.parquet"))
    direct = dt.transient_time(dt.Ridge(), dt.network("ring", 8), runs=41)
    assert stored.attrs["format_version"] == 1 and Case(**stored.attrs["settings"]) == CASE
    assert stored.attrs["result"]["transient_time"] == direct.value
    assert np.array_equal(stored.to_numpy(), direct.curves.reset_index().to_numpy())


def test_curves_of_format_1_still_open():
    path = ROOT / "tests/pipeline/format_1.parquet"
    assert load_result(path)["transient_time"] == 1360
    assert list(pd.read_parquet(path)) == ["step", "dsgd_error", "sgd_error", "mean_error", "consensus_error"]


@pytest.mark.parametrize("edges", [(0, 8, 40, 41), (0, 24, 41)])
def test_the_split_changes_nothing(tmp_path, edges, capsys):
    spans = [range(first, last) for first, last in pairwise(edges)]
    parts = [run(CASE, tmp_path / f"parts/{span.start}.npz", numbers=span) for span in spans]
    merged = run(CASE, tmp_path / "curves/merged.parquet", parts=parts, threads=2)
    assert "resuming" in capsys.readouterr().out
    assert merged.read_bytes() == run(CASE, tmp_path / "curves/whole.parquet").read_bytes()


def restored(case, path):
    runs = Runs(case.trial(), range(case.runs), recorded_steps(case.max_steps))
    checkpoint.Checkpoints(case, runs).restore(path)
    return runs.done


def test_a_checkpoint_of_other_settings_or_code_or_a_damaged_one_is_never_used(tmp_path, monkeypatch):
    code = tmp_path / "kernel.py"
    code.write_text("one")
    monkeypatch.setattr(checkpoint, "dependencies", lambda case: [code])
    path = run(CASE, tmp_path / "parts/a.npz", numbers=range(41))
    whole = path.read_bytes()
    assert restored(CASE, path) > 0
    assert restored(Case(**SETTINGS | {"seed": 1}), path) == 0
    for damaged in (whole[: len(whole) // 2], whole[:5000] + bytes(100) + whole[5100:], b""):
        path.write_bytes(damaged)
        assert restored(CASE, path) == 0
    path.write_bytes(whole)
    code.write_text("two")
    assert restored(CASE, path) == 0


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as file:
        file.write(b"new")
        raise OSError("the disk is full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("table.csv", "old")]


def test_progress_speaks_only_in_a_long_job(capsys):
    progress = Progress("case", 4000)
    progress(10)
    progress.due = 0
    progress(1000)
    assert capsys.readouterr().out.startswith("case: step 1,000 (25% of")


TRACED = """
import json, pathlib, sys
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.run import run_case
case, called = Case.model_validate_json(sys.argv[1]), set()
sys.setprofile(lambda frame, event, argument: frame.f_code.co_flags & 1 and called.add(frame.f_code.co_filename))
run_case(case, pathlib.Path(sys.argv[2]), lambda step: None)
print(json.dumps(list(called)))
"""


@pytest.mark.parametrize(
    "changes",
    [
        {"engine": "exact", "network": {"file": ROOT / "examples/campus.csv"}},
        {"problem": {"kind": "logistic"}, "algorithm": {"file": ROOT / "examples/algorithm.py", "name": "momentum"}},
    ],
)
def test_a_case_declares_all_the_code_that_it_calls(tmp_path, changes):
    case = Case(**SETTINGS | changes)
    output = subprocess.check_output([sys.executable, "-c", TRACED, case.model_dump_json(), tmp_path / "c/a.parquet"])
    called = {file for file in json.loads(output) if file.startswith(str(PACKAGE))}
    plumbing = {str(PACKAGE / name) for name in ("atomic.py", "pipeline/dependencies.py")}
    assert len(called) > 10 and called - plumbing <= set(map(str, dependencies(case)))
