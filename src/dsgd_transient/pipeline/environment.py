"""The libraries whose versions can change a number or a picture, and the conda environment that pins them."""

import json
import platform
import re
import shutil
import subprocess
from importlib.metadata import distribution, version
from pathlib import Path

import yaml

DRAWING_LIBRARIES = ("matplotlib", "seaborn")
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "networkx", "igraph", "pandas", "scikit-learn", *DRAWING_LIBRARIES)
NOT_FOR_JOBS = ("-e", "snake", "pytest", "ruff", "mypy")


def installed_versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: version(name) for name in LIBRARIES}


def pinned_versions(environment: Path) -> dict[str, str]:
    """What `installed_versions` will be in a conda environment, which does not exist yet when the plan is made."""
    pins = dict(re.findall(r"- (?:python-)?([\w-]+?)(?:-base)?==?([\d.]+)", environment.read_text()))
    return {name: pins[name] for name in ("python", *LIBRARIES)}


def for_jobs(environment: Path) -> bytes:
    """The environment without the tools, and without `-e .`, which cannot build where Snakemake copies the file to."""

    def kept(entries: list) -> list:
        wanted = (entry for entry in entries if not str(entry).startswith(NOT_FOR_JOBS))
        return [{"pip": kept(entry["pip"])} if isinstance(entry, dict) else entry for entry in wanted]

    settings = yaml.safe_load(environment.read_bytes())
    return yaml.safe_dump(settings | {"dependencies": kept(settings["dependencies"])}, encoding="utf-8")


def commit() -> str:
    """The commit of the checkout that the code runs from, or of the git URL that it was installed from."""
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists() and shutil.which("git"):
        described = ["git", "-C", str(checkout), "describe", "--always", "--abbrev=40", "--dirty= with local changes"]
        return subprocess.run(described, capture_output=True, text=True, check=False).stdout.strip() or "unknown"
    origin = json.loads(distribution("dsgd-transient").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "not recorded: installed without git")
