"""Through Snakemake. What needs no separate processes is tested in tests/pipeline."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from studies import EXACT, SIMULATED
from support import ROOT, command, snakemake, table, table_texts, write_config

import dsgd_transient as dt
from dsgd_transient import cli
from dsgd_transient.pipeline import provenance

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


def test_the_run_warns_first_and_then_shows_its_progress(mixed):
    said = mixed[2].stderr
    assert re.search(r"short seed=0: dsgd on ring, n = 8 .* max_steps .* engines: \[exact\]", said)
    assert said.count("my $(net) {1}.csv: 5 agents, 5 links") == 1 and "(100%) done" in said


def test_the_report_has_every_figure_and_keeps_text_as_text(mixed):
    html = (mixed[1] / "figures/report.html").read_text()
    assert "&lt;b&gt;run&lt;/b&gt;" in html and "<b>run" not in html
    assert html.count("data:image/png") == len(list(mixed[1].glob("figures/*.png"))) > 5


def test_snakemakes_own_report_has_captions(mixed):
    snakemake(mixed[0], mixed[1], "--report", mixed[1] / "own.html")
    assert "levels off where the law is sharp" in (mixed[1] / "own.html").read_text()


def test_a_moved_folder_has_nothing_to_do_until_its_files_are_overwritten(mixed, tmp_path):
    moved = shutil.copytree(mixed[0].parent, tmp_path / "moved", copy_function=shutil.copy)
    config, out = moved / mixed[0].name, moved / "out"
    assert "Nothing to be done" in snakemake(config, out).stderr
    (out / TABLES).write_text((out / TABLES).read_text().replace("1360", "2964"))
    (curves := out / "results/curves/short/ring/8/dsgd.seed_0.simulation.parquet").write_bytes(curves.read_bytes()[:99])
    assert job_counts(snakemake(config, out, TABLES)) == {"simulate_short": 1, "transient_times": 1, "total": 2}
    assert "Nothing to be done" in snakemake(config, out, TABLES).stderr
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
    assert "campus.csv: 10 agents" in done.stderr and "rough cost" in done.stderr
    assert job_counts(done)["simulate_my_problem"] == 2 and not (tmp_path / "results").exists()


def test_a_bad_config_stops_with_a_short_message(tmp_path):
    (config := tmp_path / "config.yaml").write_text("experiments:\n- name: a\n  name: b\n")
    done = snakemake(config, tmp_path, check=False)
    assert done.returncode == 1 and "line 3: the key name is repeated" in done.stderr
    assert "File " not in done.stderr and not (tmp_path / "results").exists()


def test_the_dag_shows_each_network_and_the_summary_each_curve(mixed):
    dag = snakemake(mixed[0], mixed[1], "--dag").stdout
    assert re.search(r"simulate_short\\n(topology: ring\\nn: 8|n: 8\\ntopology: ring)", dag) and 'label = "fit"' in dag
    summary = snakemake(mixed[0], mixed[1], "--summary").stdout
    assert all(path in summary for path in table(mixed[1], "setups").curves)


def test_a_cases_curves_are_a_target_and_only_cleaning_up_empties_the_store(tmp_path):
    config, target = write_config(tmp_path, EXACT), "results/curves/a/ring/8/dsgd.exact.parquet"

    def stored():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/store/finished/*")}

    snakemake(config, tmp_path, target)
    assert pd.read_parquet(tmp_path / target).attrs["result"]["transient_time"] == 1360 and len(first := stored()) == 2
    snakemake(config, tmp_path, target, "--touch", "--forceall")
    assert stored() == first and (tmp_path / target).exists()

    assert job_counts(snakemake(write_config(tmp_path, EXACT | {"threshold": 3}), tmp_path, target))["total"] == 1
    assert pd.read_parquet(tmp_path / target).attrs["settings"]["threshold"] == 3 and first.items() < stored().items()
    shutil.rmtree(tmp_path / ".snakemake")
    snakemake(write_config(tmp_path, EXACT), tmp_path, target)
    assert pd.read_parquet(tmp_path / target).attrs["settings"]["threshold"] == 2

    snakemake(config, tmp_path, target, "--delete-all-output")
    assert not stored() and not (tmp_path / target).exists()


def test_the_replication_builds_only_its_own_experiments(tmp_path):
    config = write_config(tmp_path, EXACT | {"replication": True}, SIMULATED | {"name": "b"}, claims=True)
    assert not {"simulate_b", "claims"} & job_counts(snakemake(config, tmp_path, "replication")).keys()
    assert set(table(tmp_path, "replication/fits").experiment) == {"a"}
    assert (tmp_path / "figures/replication/law.png").exists() and not list(tmp_path.glob("figures/*.*"))


OWN_RULE = """
rule mine:
    input: "{}results/curves/a/ring/8/dsgd.exact.parquet", "{}figures/designs.csv"
    output: "mine.parquet"
    shell: "cp {{input[0]}} {{output}}"
"""


@pytest.mark.parametrize(
    ("use", "prefix"),
    [
        ('include: SNAKEFILE\nrule all:\n    input: "mine.parquet"', ""),
        (
            'module m:\n    snakefile: SNAKEFILE\n    config: config\n    prefix: "out"\nuse rule * from m as m_*',
            "out/",
        ),
    ],
    ids=["include", "module"],
)
def test_another_workflow_can_use_this_one(tmp_path, use, prefix):
    (tmp_path / "settings").mkdir()
    (tmp_path / "settings/ring.csv").write_text("".join(f"{agent},{(agent + 1) % 8}\n" for agent in range(8)))
    own = EXACT | {"networks": [{"file": "ring.csv"}]}
    write_config(tmp_path / "settings", own, own_key="mine")
    head = 'from dsgd_transient import SNAKEFILE\nconfigfile: "settings/my.yaml"\n'
    (tmp_path / "Snakefile").write_text(head + use + OWN_RULE.format(prefix, prefix))
    for expected in ("100%", "Nothing to be done"):
        done = subprocess.run([sys.executable, "-m", "snakemake", "mine", "-c2"], cwd=tmp_path, capture_output=True)
        assert expected in done.stderr.decode(), done.stderr.decode()
    assert pd.read_parquet(tmp_path / "mine.parquet").attrs["result"]["transient_time"] == 1360


FAILING = """
import dataclasses, dsgd_transient as dt
def problem(network, rng):
    def model(batch):
        raise ZeroDivisionError("no model")
    instance = dt.Quadratic()(network, rng)
    return dataclasses.replace(instance, model=model) if network.n == 8 else instance
"""


def test_a_failing_job_names_its_case_and_cause_in_one_line(tmp_path):
    (tmp_path / "mine.py").write_text(FAILING)
    config = write_config(tmp_path, EXACT | {"problem": {"kind": "custom", "file": "mine.py", "name": "problem"}})
    said = snakemake(config, tmp_path, check=False).stderr
    assert "a: dsgd on ring, n = 8 (exact): ZeroDivisionError: no model. See results/logs/solve/a.log\n" in said
    assert "Traceback" not in said and "Traceback" in (tmp_path / "results/logs/solve/a.log").read_text()
    assert len(list(tmp_path.glob("results/store/finished/*"))) == 1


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
    assert job_counts(snakemake(write_config(tmp_path, SPLIT), tmp_path, TABLES, *options))["simulate_part"] == 2
    whole = dt.sweep({"experiments": [SPLIT | {"runs_per_job": None}]}).cases
    assert table(tmp_path).transient_time.tolist() == whole.transient_time.tolist()
    python = next(tmp_path.glob("results/logs/solve/*")).read_text().splitlines()[0]
    assert (str(tmp_path / ".snakemake/conda") if "conda" in options else sys.executable) in python


def test_the_jobs_conda_environment_has_the_pinned_libraries_and_not_the_package():
    pins = ROOT / "environment.yml"
    versions, derived = provenance.pinned_versions(pins), provenance.for_jobs(pins).decode()
    assert versions.keys() == provenance.installed_versions().keys()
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


def test_a_config_of_comparisons_writes_nothing_about_transient_times(tmp_path):
    fair = {
        "name": "fair",
        "problem": {"kind": "quadratic", "hessians": "graded", "dim": 10, "start": 10, "noise_variance": 0},
        "algorithms": ["dsgd", {"name": "dsgt", "local_steps": 4}],
        "step": {"constant": "tuned"},
        "budget": 100,
        "networks": [{"topology": "ring", "sizes": [4, 6]}],
    }
    snakemake(write_config(tmp_path, fair), tmp_path)
    stems = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert stems == {"comparison", "comparison_fair", "speedup_fair", "setups", "report", "generated"}
    assert table(tmp_path, "comparison").algorithm.tolist() == ["dsgd", "dsgt local_steps=4", "sgd"] * 2


def test_a_design_is_written_in_files_that_can_be_read_again(tmp_path):
    shutil.copy(ROOT / "examples/campus.csv", tmp_path)
    experiment = EXACT | {"problem": {"kind": "ridge"}, "weights": "shortest_transient"}
    config = write_config(tmp_path, experiment | {"networks": [{"file": "campus.csv", "add_links": 2}]})
    stem = "figures/design.a.campus.10.dsgd"
    snakemake(config, tmp_path, TABLES, f"{stem}.matrix.csv")
    network, links = dt.network(matrix=tmp_path / f"{stem}.matrix.csv"), pd.read_csv(tmp_path / f"{stem}.links.csv")
    chosen = table(tmp_path, "designs").query("chosen").transient_time.item()
    assert dt.transient_time(dt.Ridge(), network).value == chosen == table(tmp_path).transient_time.item()
    names = dt.network(tmp_path / "campus.csv").names
    weights = [network.matrix[names.index(link.source), names.index(link.target)] for link in links.itertuples()]
    assert len(links) == 2 and weights == pytest.approx(list(links.weight))
