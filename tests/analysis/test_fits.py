import numpy as np
import pytest
from made_up import cases, together
from scipy import stats

from dsgd_transient.analysis import fits


def test_a_pure_law_is_recovered():
    found = fits.fits(cases())
    assert found[["slope", "constant", "points"]].to_numpy() == pytest.approx(np.tile([1, 3, 6], (3, 1)))
    assert fits.orders(cases())[["order", "published"]].to_numpy() == pytest.approx(np.array([[5, 5], [3, 3], [1, 1]]))


def test_the_joint_fit_separates_the_exponents():
    found = fits.joint_fits(cases(lambda n, gap: n**0.6 / gap**1.3))
    assert found[["n_exponent", "gap_exponent"]].to_numpy() == pytest.approx(np.tile([0.6, 1.3], (4, 1)))
    assert list(found.points) == [18, 18, 9, 9]
    assert fits.joint_fits(cases().query("topology == 'ring'")).empty


def test_a_constant_per_topology_absorbs_a_difference_between_families():
    found = fits.joint_fits(cases(lambda n, gap: n / gap**2 * np.where(gap == 0.1, 0.3, 1))).set_index("constants")
    assert found.gap_exponent["per topology"].to_numpy() == pytest.approx(2)
    assert (found.gap_exponent["one"] > 2.05).all()


def test_intervals_are_students():
    table = cases(lambda n, gap: n / gap**2 * np.random.default_rng(0).lognormal(0, 0.2, 18)).query(
        "topology == 'ring'"
    )
    line, [found] = (
        stats.linregress(np.log(fits.law(table)), np.log(table.transient_time)),
        fits.fits(table).itertuples(),
    )
    assert (found.slope, found.slope_high) == pytest.approx(
        (line.slope, line.slope + stats.t.isf(0.025, 4) * line.stderr)
    )


def test_intervals_are_never_narrower_than_the_points_allow():
    [found] = fits.fits(cases(engine="simulation").head(2)).itertuples()
    assert found.slope_high - 1 == pytest.approx(2**0.5 * np.log(1.1) / (5 * np.log(16 / 9)))


def test_unmeasured_cases_stay_out():
    table = cases()
    table.loc[0, ["status", "transient_time"]] = "no_transient", 0
    table.loc[1, ["status", "transient_time"]] = "diverged", np.nan
    assert fits.fits(table).loc[0, ["slope", "points"]].tolist() == pytest.approx([1, 4])


def test_the_ratio_is_k_t_times_gap_squared_over_n():
    [ring] = fits.ratios(cases(lambda n, gap: (5 - 9 / n) * n / gap**2, topologies=["ring"])[::-1]).itertuples()
    assert (ring.least_n, ring.greatest_n) == (9, 400)
    assert (ring.least_ratio, ring.greatest_ratio, ring.last_ratio) == pytest.approx((4, 5 - 9 / 400, 5 - 9 / 400))


def test_the_headline_sets_the_exact_fit_on_the_simulated_sizes_beside_the_simulation():
    def rising(n, gap):
        return (5 - 30 / n) * n / gap**2

    table = together(cases(rising, "simulation", sizes=(9, 16, 36)), cases(rising))
    found = fits.headline(fits.joint_fits(table))
    assert found[["engine", "sizes", "constants", "brackets"]].to_numpy().tolist() == [
        ["simulation", "all", "one", "95% interval"],
        ["exact", "simulated", "one", "scatter"],
        ["exact", "large", "one", "scatter"],
        ["exact", "large", "per topology", "scatter"],
    ]
    assert found.n_exponent[1] == pytest.approx(found.n_exponent[0])
    assert found.n_exponent[1] > found.n_exponent[3] + 0.3


def test_a_published_order_belongs_to_the_built_in_whatever_its_label():
    table = cases(topologies=["ring"], algorithm="Mine", algorithm_name="dsmt")
    assert fits.orders(table).published.item() == pytest.approx(1.5)
    assert fits.orders(table.assign(builtin=False)).published.isna().all()
