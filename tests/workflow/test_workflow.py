"""Through Snakemake. What needs no separate processes is tested in tests/pipeline."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from studies import EXACT, SIMULATED
from support import ROOT, command, snakemake, table, table_texts, write_config

import dsgd_transient as dt
from dsgd_transient import cli
from dsgd_transient.pipeline import environment

TABLES = "figures/transient_times.csv"
AWKWARD = "my $x_{1$ <b>run</b> | 50% {a} ../'é\""
SMALL = SIMULATED | {"engines": ["simulation", "exact"]}
SPLIT = SMALL | {"runs_per_job": 24, "networks": [{"topology": "ring", "sizes": [8]}], "vary": {"seed": [0]}}


def job_counts(done):
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", done.stdout + done.stderr, re.MULTILINE)}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run with awkward names and several statuses."""
    folder, ring = tmp_path_factory.mktemp("a folder {x}"), {"networks": [{"topology": "ring", "sizes": [8]}]}
    (folder / "my $(net) {1}.csv").write_text("a,b\nb,c\nc,d\nd,a\na,e\n")
    config = write_config(
        folder,
        SMALL | {"name": AWKWARD},
        SMALL | ring | {"name": "wild", "step": {"scale": 1e6, "offset": 1}, "vary": {"seed": [0]}},
        SIMULATED | ring | {"name": "short", "max_steps": 500, "vary": {"seed": [0]}},
        SIMULATED | {"name": "own", "networks": [{"file": "my $(net) {1}.csv"}]},
    )
    return config, folder / "out", snakemake(config, folder / "out")


def test_every_case_has_its_row_and_status(mixed):
    times = table(mixed[1])
    header = "experiment,algorithm,engine,topology,weights,n,gap,transient_time,ci_low,ci_high,status,note"
    assert ",".join(times).startswith(header)
    statuses = {AWKWARD: "ok", "wild seed=0": "diverged", "short seed=0": "not_reached", "own": "ok"}
    assert set(zip(times.experiment, times.status, strict=True)) == set(statuses.items())
    simulated, exact = times.query("n == 8 and status == 'ok'").transient_time
    assert (simulated, exact) == (dt.transient_time(dt.Quadratic(), dt.network("ring", 8), runs=40).value, 1360)


def test_the_run_warns_first_and_then_says_little(mixed):
    said = mixed[2].stderr
    assert re.search(r"short seed=0: dsgd on ring, n = 8 needs .* engines: \[exact\]", said)
    assert said.count("my $(net) {1}.csv: 5 agents, 5 links") == 1 and "100%|" in said
    assert len((mixed[2].stdout + said).split("\n")) < 45


def test_the_report_has_every_figure_and_keeps_text_as_text(mixed):
    html = (mixed[1] / "figures/report.html").read_text()
    assert "&lt;b&gt;run&lt;/b&gt;" in html and "<b>run" not in html
    assert html.count("data:image/png") == len(list(mixed[1].glob("figures/*.png"))) > 5


def test_snakemakes_own_report_has_captions(mixed):
    snakemake(mixed[0], mixed[1], "--report", mixed[1] / "own.html")
    assert "levels off where the law is sharp" in (mixed[1] / "own.html").read_text()


def test_a_moved_folder_has_nothing_to_do_until_older_files_are_copied_in(mixed, tmp_path):
    moved = shutil.copytree(mixed[0].parent, tmp_path / "moved", copy_function=shutil.copy)
    config, out = moved / mixed[0].name, moved / "out"
    assert "Nothing to be done" in snakemake(config, out).stderr
    (out / TABLES).write_text((out / TABLES).read_text().replace("1360", "2964"))
    assert job_counts(snakemake(config, out, TABLES)) == {"tables": 1, "total": 1}
    assert table_texts(out) == table_texts(mixed[1])


def test_a_clone_makes_its_committed_figures_again_and_drops_stale_ones(mixed, tmp_path):
    shutil.copytree(mixed[1] / "figures", tmp_path / "figures")
    wild = EXACT | {"step": {"scale": 1e6, "offset": 1}}
    snakemake(write_config(tmp_path, wild), tmp_path)
    names = {path.name for path in tmp_path.glob("figures/*")}
    assert set(table(tmp_path).status) == {"diverged"} and "errors_own.png" not in names
    assert names - {"generated.txt"} == set((tmp_path / "figures/generated.txt").read_text().splitlines()[1:])
    assert (tmp_path / "figures/law.png").read_bytes() != (mixed[1] / "figures/law.png").read_bytes()


def test_a_dry_run_forecasts_the_examples_from_two_config_files(tmp_path):
    (tmp_path / "seed.yaml").write_text("seed: 3")
    options = command(ROOT / "examples/config.yaml", tmp_path, "--dry-run")
    options.insert(options.index("--configfile") + 2, str(tmp_path / "seed.yaml"))
    done = subprocess.run(options, capture_output=True, text=True, check=True)
    assert "campus.csv: 10 agents" in done.stderr and "standard topologies" in done.stderr
    assert job_counts(done)["simulate"] > 0 and not (tmp_path / "results").exists()


def test_a_bad_config_stops_with_a_short_message(tmp_path):
    (config := tmp_path / "config.yaml").write_text("experiments:\n- name: a\n  name: b\n")
    done = snakemake(config, tmp_path, check=False)
    assert done.returncode == 1 and "line 3: the key name is repeated" in done.stderr
    assert "File " not in done.stderr and not (tmp_path / "results").exists()


def only_if(variable, *options):
    return pytest.param(options, marks=pytest.mark.skipif(variable not in os.environ, reason=f"set {variable}"))


@pytest.mark.parametrize(
    "options",
    [
        ("--cores", 1),
        only_if("TEST_SLURM", "--profile", ROOT / "profiles/slurm"),
        only_if("TEST_CONDA", "--sdm", "conda"),
    ],
    ids=["one core", "slurm", "conda"],
)
def test_tables_do_not_depend_on_the_split_or_on_where_jobs_run(tmp_path, options):
    assert job_counts(snakemake(write_config(tmp_path, SPLIT), tmp_path, TABLES, *options))["part"] == 2
    whole = dt.sweep({"experiments": [SPLIT | {"runs_per_job": None}]}).cases
    assert table(tmp_path).transient_time.tolist() == whole.transient_time.tolist()
    python = next(tmp_path.glob("results/logs/estimate/*")).read_text().splitlines()[0]
    assert (str(tmp_path / ".snakemake/conda") if "conda" in options else sys.executable) in python


def test_the_jobs_conda_environment_has_the_pinned_libraries_and_not_the_package():
    pins = ROOT / "environment.yml"
    versions, derived = environment.pinned_versions(pins), environment.for_jobs(pins).decode()
    assert versions.keys() == environment.installed_versions().keys()
    assert all(f"={version}\n" in derived for version in versions.values()) and "-e ." not in derived


def test_init_never_overwrites_and_run_needs_a_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="dsgd-transient init"):
        cli.run([])
    cli.init()
    assert "experiments:" in (tmp_path / "config.yaml").read_text()
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match="already exists"):
        cli.init()
    assert (tmp_path / "config.yaml").read_text() == "mine"


@pytest.mark.parametrize("options", [["--profile", "slurm"], ["--profile=slurm"]])
def test_the_profile_slurm_is_the_users_own_if_there_is_one(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    assert cli.with_cluster_profile(options)[-1].endswith(str(ROOT / "profiles/slurm"))
    (tmp_path / "home/snakemake/slurm").mkdir(parents=True)
    (tmp_path / "home/snakemake/slurm/config.yaml").write_text("jobs: 3")
    assert cli.with_cluster_profile(options) == options


def test_a_config_named_after_run_is_the_config_and_no_target(tmp_path, monkeypatch):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.os, "execv", lambda program, command: commands.append(command))
    cli.run(["mine.yaml", "--dry-run"])
    cli.run(["--configfile", "mine.yaml", "--dry-run"])
    assert commands[0] == commands[1]
