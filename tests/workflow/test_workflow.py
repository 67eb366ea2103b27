import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, snakemake, table, table_texts, write_config

import dsgd_transient as dt

TABLES = "figures/transient_times.csv"
AWKWARD = "my $x_{1$ <b>run</b> | 50% {a} ../'é\""
SMALL = {
    "name": "small",
    "problem": {"kind": "quadratic"},
    "engines": ["simulation", "exact"],
    "runs": 50,
    "networks": [{"topology": "ring", "sizes": [6, 8]}],
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run with awkward names and every status."""
    folder = tmp_path_factory.mktemp("a folder {x}")
    (folder / "my $(net) {1}.csv").write_text("a,b\nb,c\nc,d\nd,a\na,e\n")
    config = write_config(
        folder,
        SMALL | {"name": AWKWARD},
        SMALL | {"name": "wild", "step": {"scale": 1e6, "offset": 1}, "networks": [{"topology": "ring", "sizes": [8]}]},
        SMALL
        | {
            "name": "short",
            "max_steps": 500,
            "engines": ["simulation"],
            "networks": [{"topology": "ring", "sizes": [8]}],
        },
        SMALL | {"name": "none", "problem": {"kind": "ridge"}, "networks": [{"topology": "ring", "sizes": [5]}]},
        SMALL
        | {
            "name": "own",
            "problem": {"kind": "logistic"},
            "engines": ["simulation"],
            "networks": [{"file": "my $(net) {1}.csv"}],
        },
    )
    return config, folder / "out", snakemake(config, folder / "out")


def test_every_case_has_its_row_and_status(mixed):
    times = table(mixed[1])
    header = "experiment,algorithm,engine,topology,weights,n,gap,transient_time,ci_low,ci_high,status"
    assert ",".join(times) == header
    statuses = {AWKWARD: "ok", "wild": "diverged", "short": "not_reached", "none": "no_transient", "own": "ok"}
    assert set(zip(times.experiment, times.status, strict=True)) == set(statuses.items())
    assert times.transient_time.isna().equals(times.status.isin(["diverged", "not_reached"]))
    assert set(table(mixed[1], "fits").experiment) == {AWKWARD}


def test_the_workflow_equals_the_api(mixed):
    simulated, exact = table(mixed[1]).query("n == 8 and status == 'ok'").transient_time
    assert (simulated, exact) == (dt.transient_time(dt.Quadratic(), dt.network("ring", 8), runs=50).value, 1360)


def test_a_single_network_gets_its_place(mixed):
    places = table(mixed[1], "topologies").query("experiment == 'own'")
    assert places.query("role == 'measured'").topology.tolist() == ["my $(net) {1}"]
    assert {"ring", "star", "complete"} < set(places.topology) and set(places.n) == {5}
    assert (mixed[1] / "figures/errors_own.pdf").is_file()


def test_the_run_warns_before_it_starts(mixed):
    assert re.search(r"short: dsgd on ring, n = 8 needs .* engines: \[exact\]", mixed[2].stderr)


def test_the_report_is_self_contained_and_keeps_text_as_text(mixed):
    html = (mixed[1] / "figures/report.html").read_text()
    assert "&lt;b&gt;run&lt;/b&gt;" in html and "<b>run" not in html and "<script" not in html
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)"', html))
    assert html.count("<figcaption>") == len(list(mixed[1].glob("figures/*.png"))) and "<math" in html
    assert "claims ledger" not in html and "each feature scaled" in html


def test_snakemakes_own_report_has_captions(mixed):
    snakemake(mixed[0], mixed[1], "--report", mixed[1] / "own.html")
    assert "levels off where the law is sharp" in (mixed[1] / "own.html").read_text()


def test_a_sweep_in_which_nothing_is_measured_still_reports(tmp_path):
    snakemake(
        write_config(tmp_path, SMALL | {"step": {"scale": 1e6, "offset": 1}, "algorithms": ["dsgd", "dgd"]}), tmp_path
    )
    assert "are diverged" in (tmp_path / "figures/report.html").read_text() and table(tmp_path, "fits").empty


def test_the_examples_run(tmp_path):
    snakemake(ROOT / "examples/config.yaml", tmp_path, TABLES)
    times = table(tmp_path)
    assert set(times.status) == {"ok"} and set(times.algorithm) == {"dsgd", "momentum", "clipped"}
    assert table(tmp_path, "agreement").agrees.all()


def test_a_bad_config_stops_with_a_short_message(tmp_path):
    done = snakemake(write_config(tmp_path, SMALL | {"treshold": 3}), tmp_path, check=False)
    assert done.returncode == 1 and "Did you mean threshold?" in done.stderr
    assert "File " not in done.stderr and not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--cores", 1],
        pytest.param(
            ["--profile", ROOT / "profiles/slurm"],
            marks=pytest.mark.skipif("TEST_SLURM" not in os.environ, reason="set TEST_SLURM on a cluster"),
        ),
    ],
    ids=["one core", "slurm"],
)
def test_tables_do_not_depend_on_the_split_or_on_where_jobs_run(tmp_path, options):
    snakemake(write_config(tmp_path, SMALL), tmp_path / "whole", TABLES)
    done = snakemake(write_config(tmp_path, SMALL | {"runs_per_job": 32}), tmp_path / "split", TABLES, *options)
    assert re.search(r"^part +4$", done.stderr, re.MULTILINE)
    assert table_texts(tmp_path / "split") == table_texts(tmp_path / "whole")


def test_an_edit_reruns_what_depends_on_it_and_no_more(tmp_path):
    root = tmp_path / "checkout"
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(ROOT / name, root / name)
    for name in ("Snakefile", "environment.yml", "examples/algorithm.py"):
        shutil.copy(ROOT / name, root)
    own = SMALL | {"name": "own", "engines": ["exact"], "algorithms": [{"file": "algorithm.py", "name": "momentum"}]}
    config = write_config(root, SMALL, own)
    snakemake(config, tmp_path, root=root)

    def pending():
        plan = snakemake(config, tmp_path, "--dry-run", "--quiet", "rules", root=root)
        return dict(re.findall(r"^(curves|tables|figure) +(\d+)$", plan.stdout + plan.stderr, re.MULTILINE))

    def after_editing(name):
        text, status = (root / name).read_text(), (root / name).stat()
        (root / name).write_text(text + "\n# edited\n")
        jobs = pending()
        (root / name).write_text(text)
        os.utime(root / name, ns=(status.st_atime_ns, status.st_mtime_ns))
        return jobs

    assert pending() == {}
    assert after_editing("src/dsgd_transient/plots/law.py") == {"figure": "1"}
    assert after_editing("src/dsgd_transient/problems/ridge.py") == {}
    assert after_editing("src/dsgd_transient/engines/simulation/kernel.py")["curves"] == "2"
    assert after_editing("src/dsgd_transient/engines/exact/spans.py")["curves"] == "4"
    assert after_editing("algorithm.py")["curves"] == "2"
    write_config(root, SMALL | {"networks": [{"topology": "ring", "sizes": [5, 6, 8]}]}, own)
    assert pending()["curves"] == "2"


def test_init_never_overwrites_and_run_needs_a_config(tmp_path):
    def call(*arguments):
        program = [sys.executable, "-c", "from dsgd_transient.cli import main; main()", *arguments]
        return subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)

    assert "dsgd-transient init" in call("run").stderr
    assert call("init").returncode == 0 and call("run", "--dry-run").returncode == 0
    (tmp_path / "config.yaml").write_text("mine")
    assert call("init").returncode == 1 and (tmp_path / "config.yaml").read_text() == "mine"
