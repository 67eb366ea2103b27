"""Reference values, and plain statements of the algorithms that share no code with the package."""

import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from dense_moments import is_semidefinite

import dsgd_transient as dt

ROOT = Path(__file__).parents[1]
ALGORITHMS = ["dsgd", "dgd", "edas", "dsgt"]

# From a step-by-step moment recursion written apart from this package.
REFERENCE = [
    (dt.Quadratic(), "ring", "lazy_metropolis", 8, 0.1464466094, 1360),
    (dt.Quadratic(), "ring", "lazy_metropolis", 16, 0.03806023374, 51161),
    (dt.Quadratic(), "ring", "lazy_metropolis", 32, 0.009607359798, 1700639),
    (dt.Quadratic(), "ring", "lazy_metropolis", 64, 0.002407636664, 54939732),
    (dt.Quadratic(), "grid", "lazy_metropolis", 9, 0.1519854185, 1409),
    (dt.Quadratic(), "grid", "lazy_metropolis", 25, 0.05385252902, 38665),
    (dt.Quadratic(), "grid", "lazy_metropolis", 100, 0.01302378472, 2872113),
    (dt.Quadratic(), "ring", "metropolis", 16, 0.05074697833, 28030),
    (dt.Quadratic(), "grid", "metropolis", 25, 0.08378706198, 14983),
    (dt.Ridge(), "ring", "lazy_metropolis", 5, 0.3454915028, 0),
    (dt.Ridge(), "ring", "lazy_metropolis", 10, 0.09549150281, 1836),
    (dt.Ridge(), "ring", "lazy_metropolis", 15, 0.04322727118, 13113),
    (dt.Ridge(), "ring", "lazy_metropolis", 25, 0.01570841944, 161156),
    (dt.Ridge(), "ring", "lazy_metropolis", 40, 0.006155829702, 1652745),
    (dt.Ridge(), "grid", "lazy_metropolis", 9, 0.1519854185, 1036),
    (dt.Ridge(), "grid", "lazy_metropolis", 25, 0.05385252902, 21269),
    (dt.Ridge(), "grid", "lazy_metropolis", 49, 0.02702286175, 162611),
    (dt.Ridge(), "grid", "lazy_metropolis", 64, 0.020556207, 366105),
    (dt.Ridge(), "ring", "metropolis", 25, 0.02094455925, 89953),
    (dt.Ridge(), "grid", "metropolis", 25, 0.08378706198, 8364),
]


def published_step(name, w, x, g, step, past):
    """One step in the papers' own matrix form. `past` is what the previous step returned, or None."""
    if name == "dsgd":
        return w @ (x - step * g), None
    if name == "dgd":
        return w @ x - step * g, None
    if name == "edas":
        inner = x - step * g if past is None else 2 * x - past[0] - step * g + past[1]
        return w @ inner if is_semidefinite(w) else (inner + w @ inner) / 2, (x, step * g)
    y = g if past is None else w @ past[0] + g - past[1]
    return w @ (x - step * y), (y, g)


def random_network(rng, n):
    while not nx.is_connected(graph := nx.gnp_random_graph(n, 0.5, seed=int(rng.integers(10**6)))):
        pass
    return dt.network(graph, weights=rng.choice(["lazy_metropolis", "metropolis"]).item())


def write_config(folder, *experiments, **top):
    path = folder / "my.yaml"
    path.write_text(json.dumps({"experiments": experiments, **top}))
    return path


def command(config, out, *options, root=ROOT):
    paths = ["--snakefile", root / "Snakefile", "--configfile", config, "--directory", out]
    return [sys.executable, "-m", "snakemake", *map(str, [*options, *paths])]


def snakemake(config, out, *options, root=ROOT, check=True):
    cores = [] if {"--cores", "--profile"} & set(options) else ["--cores", 2]
    environment = os.environ | {"PYTHONPATH": str(root / "src")}
    done = subprocess.run(
        command(config, out, *options, *cores, root=root), capture_output=True, text=True, env=environment
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def table(out, name="transient_times"):
    return pd.read_csv(out / "figures" / f"{name}.csv")


def table_texts(out):
    texts = {path.name: path.read_text() for path in out.glob("figures/*.csv")}
    assert "transient_times.csv" in texts
    return texts


def errors_of(x, centre, optimum):
    mean = x.mean(axis=0)
    return np.sum((mean - optimum) ** 2), np.sum((x - mean) ** 2), np.sum((centre - optimum) ** 2)
