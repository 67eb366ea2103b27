import os
import re
import resource
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from studies import EXACT, RING_OF_10, SIMULATED, run
from support import command, snakemake, table_texts, write_config

TABLES = "figures/transient_times.csv"
LONG = SIMULATED | {"runs": 200, "networks": [{"topology": "ring", "sizes": [8, 20]}]}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    tables = run(tmp_path_factory.mktemp("undisturbed"), LONG)
    return {name: tables[name] for name in ("transient_times.csv", "setups.csv")}


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)) and process.poll() is None:
        time.sleep(0.02)


def test_a_second_run_is_refused_and_kills_at_each_stage_change_nothing(undisturbed, tmp_path):
    config = write_config(tmp_path, LONG)
    stages = [
        ("results/logs/simulate/a/ring/*", signal.SIGINT),
        ("results/store/runs/*/*.npz", signal.SIGKILL),
        ("results/curves/a/ring/20/*.parquet", signal.SIGKILL),
        ("results/logs/transient_times.log", signal.SIGKILL),
    ]
    for pattern, how in stages:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": (tmp_path / "said").open("a")}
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
    assert "Traceback" not in (tmp_path / "said").read_text()


def test_snakemake_spares_a_users_file_that_arrives_during_the_run(tmp_path):
    options = command(write_config(tmp_path, EXACT), tmp_path, TABLES, "--cores", 1)
    with subprocess.Popen(options, stderr=subprocess.PIPE, text=True) as first:
        wait_for(tmp_path, "results/logs/solve/*", first)
        (tmp_path / "figures").mkdir(exist_ok=True)
        (tmp_path / "figures/setups.csv").write_text("mine")
        assert "did not write figures/setups.csv" in first.communicate()[1]
    assert first.returncode == 1 and (tmp_path / "figures/setups.csv").read_text() == "mine"


def test_a_file_that_is_edited_before_its_job_starts_leaves_no_result(tmp_path):
    (net := tmp_path / "net.csv").write_text(RING_OF_10)
    config = write_config(tmp_path, EXACT | {"networks": [{"file": "net.csv"}], "vary": {"seed": [0]}})
    with subprocess.Popen(command(config, tmp_path, TABLES, "--cores", 1), stderr=subprocess.PIPE, text=True) as first:
        wait_for(tmp_path, ".snakemake/dsgd/launch.json", first)
        net.write_text(RING_OF_10 + "0,5\n")
        assert "net.csv has changed since this run began" in first.communicate()[1]
    assert first.returncode == 1 and not list(tmp_path.rglob("*.parquet"))


def test_a_full_disk_stops_a_job_with_a_short_message_and_spoils_nothing(undisturbed, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    options = command(write_config(tmp_path, LONG), tmp_path, TABLES, "--cores", 2)
    full = subprocess.run(options, capture_output=True, text=True, preexec_fn=fill_disk)
    assert full.returncode == 1 and "Traceback" not in full.stderr
    assert re.search(r"^a: dsgd on ring, n = 8 \(simulation\): stopped .* A rerun resumes", full.stderr, re.MULTILINE)
    assert undisturbed.items() <= run(tmp_path, LONG).items()


def test_the_old_table_that_a_failed_job_leaves_is_made_again(tmp_path):
    snakemake(write_config(tmp_path, EXACT), tmp_path, TABLES)
    config, lock = write_config(tmp_path, EXACT | {"threshold": 3}), tmp_path / ".snakemake/dsgd/list.lock"
    lock.unlink()
    lock.mkdir()  # The job that writes the table can then not open it.
    assert snakemake(config, tmp_path, TABLES, check=False).returncode == 1
    assert "1360" in (tmp_path / TABLES).read_text()
    lock.rmdir()
    snakemake(config, tmp_path, TABLES)
    assert "1360" not in (tmp_path / TABLES).read_text()
