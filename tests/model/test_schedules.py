import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.settings import validated
from dsgd_transient.trials.curves import log_grid

DEFAULT = dt.Step(scale=20, offset=20)


@pytest.mark.parametrize(
    ("given", "formula"),
    [
        ({"scale": 3, "offset": 6}, lambda k: 3 / (k + 6)),
        ({"scale": 1, "offset": 6, "power": 0.75}, lambda k: (k + 6) ** -0.75),
        ({"theta": 3}, lambda k: 1.5 / (k + 24)),
        ({"theta": 3, "offset": 100}, lambda k: 1.5 / (k + 100)),
        ({"offset": 50}, lambda k: 20 / (k + 50)),
        ({"scale": 5}, lambda k: 5 / (k + 20)),
        ({"scale": 100}, lambda k: 100 / (k + 100)),
        ({"power": 0.5}, lambda k: 20 / (k + 400) ** 0.5),
        ({"constant": 0.01}, lambda k: 0.01),
        ({"stages": [[0, 0.1], [7, 0.01], ["1e1", 0.5]]}, lambda k: 0.1 if k < 7 else 0.01 if k < 10 else 0.5),
    ],
)
def test_each_form_gives_its_formula(given, formula):
    schedule = dt.Step(**given).schedule((2.0, 4.0), DEFAULT)
    assert schedule.at(np.arange(30)) == pytest.approx([formula(k) for k in range(30)])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"constant": 0.1, "scale": 1}, "constant alone"),
        ({"theta": 3, "scale": 1}, "theta sets the scale"),
        ({"stages": [[5, 0.1]]}, "start at step 0"),
        ({"stages": [[0, 0.1], [0, 0.2]]}, "go up"),
        ({"power": 2}, "less than or equal to 1"),
        ({"ofset": 2}, "Did you mean offset"),
    ],
)
def test_a_contradictory_step_is_refused(given, words):
    with pytest.raises(dt.InputError, match=words):
        validated(dt.Step, given)


@pytest.mark.parametrize("period", [1, 3, 7])
def test_a_shorter_grid_is_the_start_of_a_longer_one(period):
    short, long = log_grid(1000, period), log_grid(10**6, period)
    assert np.array_equal(short[:-1], long[: len(short) - 1]) and not (long % period).any()
