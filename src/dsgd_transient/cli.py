"""The `dsgd-transient` command."""

import argparse
import os
import sys
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package. In a checkout it stands at the top.
WORKFLOW_HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(WORKFLOW_HOME / "Snakefile")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="dsgd-transient", description="Measure the transient time of decentralized SGD."
    )
    parser.add_argument("--version", action="version", version=version("dsgd-transient"))
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="write a starter config.yaml here")
    commands.add_parser(
        "run",
        help="run the workflow on config.yaml, or the config named next; takes Snakemake's options",
        add_help=False,
    )
    arguments, options = parser.parse_known_args()
    if arguments.command == "run":
        run(options)
    elif options:
        parser.error(f"init takes no options, but got {' '.join(options)}")
    else:
        init()


def init() -> None:
    try:
        with Path("config.yaml").open("xb") as file:
            file.write((PACKAGE / "starter.yaml").read_bytes())
    except FileExistsError:
        sys.exit("config.yaml already exists, and is left as it is. Move it away to start afresh.")
    print("Wrote config.yaml. Edit it, then call: dsgd-transient run")


def run(options: list[str]) -> None:
    """Hand over to Snakemake, filling in the config and the cores where the options leave them open."""
    if options and options[0].endswith((".yaml", ".yml")):  # Snakemake would take it for a file to make.
        options = ["--configfile", *options]
    peek = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("--configfile", "--configfiles", nargs="+")
    peek.add_argument("--cores", "-c", "--jobs", "-j", "--profile", nargs="?", const=True)
    peek.add_argument("--help", "-h", action="store_true")
    known, _ = peek.parse_known_args(options)
    defaults = [] if known.cores else ["--cores", "all"]
    if not (known.configfile or known.help):
        if not Path("config.yaml").is_file():
            sys.exit("There is no config.yaml here. Call dsgd-transient init, or pass --configfile.")
        defaults += ["--configfile", "config.yaml"]
    options = with_cluster_profile(options)
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *defaults, "--snakefile", SNAKEFILE, *options])


def with_cluster_profile(options: list[str]) -> list[str]:
    """The name `slurm` stands for the package's profile, unless the user has one of that name."""
    if not {"slurm", "--profile=slurm"} & set(options):
        return options

    from snakemake.cli import get_profile_dir

    profile = "slurm" if get_profile_dir("slurm") else str(WORKFLOW_HOME / "profiles" / "slurm")
    joined = [f"--profile={profile}" if option == "--profile=slurm" else option for option in options]
    return [profile if pair == ("--profile", "slurm") else pair[1] for pair in pairwise(["", *joined])]
