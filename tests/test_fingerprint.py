import functools
import runpy
import sys
import threading
from collections import namedtuple

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.fingerprint import fingerprint

HELPERS = {
    "constant": "VALUE = {}\ndef helper(x): return VALUE * x",
    "default": "def helper(x, value={}): return value * x",
    "array": "import numpy as np\nA = np.zeros(5000); A[2500] = {}\ndef helper(x): return A[2500] * x",
    "njit": "import numba\n@numba.njit\ndef helper(x): return {} * x",
    "vectorize": "import numba\n@numba.vectorize\ndef helper(x): return {} * x",
    "typed vectorize": "import numba\n@numba.vectorize(['f8(f8)'])\ndef helper(x): return {} * x",
    "cache": "import functools\n@functools.cache\ndef helper(x): return {} * x",
    "partial": "import functools, operator\nhelper = functools.partial(operator.mul, {})",
    "namedtuple": "import collections\nC = collections.namedtuple('C', 'a')({})\ndef helper(x): return C.a * x",
    "NamedTuple": "import typing\nclass C(typing.NamedTuple):\n  a: int\nc = C({})\ndef helper(x): return c.a * x",
    "class": "class C:\n  a = {}\ndef helper(x): return C.a * x",
    "method": "class C:\n  def _f(self, x): return {} * x\n  def __call__(self, x): return self._f(x)\nhelper = C()",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass C:\n  a: int\nc = C({})\ndef helper(x): return c.a",
    "recursion": "def helper(x): return {} if x < 1 else helper(x - 1)",
    "set": "NAMES = {{'a', 'b', '{}'}}\ndef helper(x): return x in NAMES",
}


@pytest.mark.parametrize("kind", HELPERS)
def test_an_edit_to_anything_that_a_function_reaches_changes_its_hash(tmp_path, kind):
    def hashed(value):
        (path := tmp_path / "mine.py").write_text(HELPERS[kind].format(value) + "\ndef outer(x): return helper(x)\n")
        return fingerprint(runpy.run_path(str(path), run_name="plugin")["outer"])

    assert None is not hashed(2) == hashed(2) != hashed(3)


def test_a_users_module_counts_by_what_is_used_of_it():
    module = type(sys)("settings")
    module.noise, module.unused = 1.0, threading.Lock()

    def function():
        return module.noise

    first, module.noise = fingerprint(function), 2.0
    assert None is not first != fingerprint(function)


def test_what_cannot_be_read_has_no_hash():
    assert fingerprint(functools.partial(print, threading.Lock())) is None
    assert fingerprint(np.frompyfunc(abs, 1, 1)) is None and fingerprint([np.exp, np.linalg.norm, len])


PROBLEM = """
import collections, numba, numpy as np, dsgd_transient as dt
SIZES = collections.namedtuple("Sizes", "noise")(1.0)

@numba.vectorize(["f8(f8)"])
def scaled(target):
    return {} * target

def gradient(out, x, agent, sample, targets):
    out[0] = x[0] - scaled(targets[agent]) + SIZES.noise * sample.normal[0]

def problem(network, rng):
    targets = (np.linspace(-1, 1, network.n),)
    return dt.Instance(gradient=gradient, parameters=targets, normals=1, optimum=[0], step=dt.Step(scale=3, offset=6))
"""


def test_a_kernel_is_compiled_again_after_an_edit_to_a_vectorized_helper(tmp_path):
    for size in (1, 3):
        (path := tmp_path / "mine.py").write_text(PROBLEM.format(size))
        own, built_in = runpy.run_path(str(path))["problem"], dt.Quadratic(targets=size * np.linspace(-1, 1, 6))
        found, truth = (
            dt.simulate(problem, dt.network("ring", 6), 1000, engine=engine).consensus_error.iloc[-1]
            for problem, engine in ((own, "simulation"), (built_in, "exact"))
        )
        assert found == pytest.approx(truth, rel=0.2)


def test_equal_values_hash_alike_whether_or_not_they_are_one_object():
    point, array = namedtuple("Point", "x")(1.5), np.arange(3.0)
    assert fingerprint([point, array, array]) == fingerprint([point, array, array.copy()])
