import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from studies import EXACT, SIMULATED, opened, run
from support import ROOT, command, snakemake, table_texts, write_config

TABLES = "figures/transient_times.csv"
LONG = SIMULATED | {"runs": 200, "networks": [{"topology": "ring", "sizes": [8, 20]}]}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("undisturbed"), LONG)
    return table_texts(folder)


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)) and process.poll() is None:
        time.sleep(0.02)


def test_a_second_run_is_refused_and_kills_at_each_stage_change_nothing(undisturbed, tmp_path):
    config = write_config(tmp_path, LONG)
    stages = [
        ("results/logs/simulate/*", signal.SIGINT),
        ("results/runs/*/*.npz", signal.SIGKILL),
        ("results/curves/*.parquet", signal.SIGKILL),
        ("results/logs/publish/*", signal.SIGKILL),
    ]
    for pattern, how in stages:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command(config, tmp_path, TABLES, "--cores", 1), start_new_session=True, **quiet
        ) as first:
            wait_for(tmp_path, pattern, first)
            assert first.poll() is None
            if how == signal.SIGINT:
                os.killpg(first.pid, signal.SIGSTOP)
                assert "another run is working" in snakemake(config, tmp_path, check=False).stderr
                os.killpg(first.pid, signal.SIGCONT)
            os.killpg(first.pid, how)
            with suppress(subprocess.TimeoutExpired):
                first.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
    snakemake(config, tmp_path, TABLES)
    assert table_texts(tmp_path) == undisturbed and not list(tmp_path.rglob("*.partial"))


def test_snakemake_spares_a_users_file_that_arrives_during_the_run(tmp_path):
    options = command(write_config(tmp_path, EXACT), tmp_path, TABLES, "--cores", 1)
    with subprocess.Popen(options, stderr=subprocess.PIPE, text=True) as first:
        wait_for(tmp_path, "results/logs/estimate/*", first)
        (tmp_path / "figures").mkdir(exist_ok=True)
        (tmp_path / "figures/fits.csv").write_text("mine")
        assert "did not write figures/fits.csv" in first.communicate()[1]
    assert first.returncode == 1 and (tmp_path / "figures/fits.csv").read_text() == "mine"


def test_a_full_disk_stops_a_job_with_a_short_message_and_spoils_nothing(undisturbed, tmp_path):
    key = opened(tmp_path, LONG).plan.jobs[0].key
    job = [sys.executable, ROOT / "workflow/scripts/package.py", ROOT / "src/dsgd_transient", "work", key, "1"]

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    full = subprocess.run(job, cwd=tmp_path, capture_output=True, text=True, preexec_fn=fill_disk)
    assert full.returncode == 1 and "A rerun resumes" in full.stderr and "Traceback" not in full.stderr
    run(tmp_path, LONG)
    assert table_texts(tmp_path) == undisturbed
