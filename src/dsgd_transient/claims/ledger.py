"""A verdict on each statement in the chapter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from dsgd_transient.claims import bounds, orders, recursions
from dsgd_transient.claims.scenarios import Scenario, moment_scenarios
from dsgd_transient.claims.statements import CORRECTIONS, STATEMENTS
from dsgd_transient.claims.transitions import along_curves, sampled_transitions
from dsgd_transient.claims.verdicts import Verdict, judge_inequality, judge_order


@dataclass(frozen=True)
class Check:
    claim: str
    verdict: Verdict
    evidence: str
    remark: str = ""

    def columns(self) -> dict[str, str | float]:
        verdict = self.verdict
        return {
            "claim": self.claim,
            "verdict": "holds" if verdict.holds else "fails",
            "tightness": round(verdict.tightness, 3),
            "cases": verdict.cases,
            "statement": STATEMENTS[self.claim],
            "check": f"{self.evidence}: {verdict.exponents}" if verdict.exponents else self.evidence,
            "note": self.remark
            if verdict.holds
            else f"Counter-example: {verdict.counter_example}. {self.remark}".strip(),
            "correction": CORRECTIONS.get(self.claim, ""),
        }


def frames() -> dict[str, pd.DataFrame]:
    table = ledger()
    return {
        "claims": table[["claim", "verdict", "tightness", "cases", "correction"]],
        "claim_checks": table[["claim", "check", "note"]],
        "bounds": bounds.bound_curves(),
    }


def ledger() -> pd.DataFrame:
    """Check every claim. The `verdict` is on the statement after its `correction`, if it has one.

    For an inequality, `tightness` is the largest left side ÷ right side, leaving out what a recursion carries over.
    For an order claim it is the largest factor by which that ratio grows when a size doubles. Either way 1 is sharp.
    """
    scenarios = moment_scenarios()
    checks = {check.claim: check for check in chain(of_recursions(scenarios), of_bounds(scenarios), of_orders())}
    return pd.DataFrame([checks[claim].columns() for claim in STATEMENTS])


def outcome(verdict: Verdict) -> str:
    """How another form of a statement fares."""
    if verdict.holds:
        return f"it holds in {verdict.cases:,} cases"
    return f"there is a counter-example ({verdict.counter_example})"


def of_recursions(scenarios: list[Scenario]) -> Iterator[Check]:
    sampled = sampled_transitions()
    steps, both = [*sampled, *map(along_curves, scenarios)], "exact moments and sampled states"
    yield Check("lemma 9.1", judge_inequality(map(recursions.lemma_9_1, sampled)), "sampled states")
    yield Check("lemma 9.2", judge_inequality(map(recursions.lemma_9_2, sampled)), "sampled states")

    early = judge_inequality(recursions.lemma_7_2(each, any_step=True) for each in sampled)
    remark = f"Without the correction, for every k ≥ 1, {outcome(early)}."
    yield Check("lemma 7.2", judge_inequality(map(recursions.lemma_7_2, steps)), both, remark)

    remark = (
        "It is printed correctly. In (9.3), which leads to it, the noise needs α_k² for α_k, and V has a spare 1/c."
    )
    yield Check("lemma 9.3", judge_inequality(map(recursions.lemma_9_3, steps)), both, remark)

    printed = judge_inequality(recursions.lemma_9_4(each, printed=True) for each in steps)
    remark = f"Without the correction {outcome(printed)}."
    yield Check("lemma 9.4", judge_inequality(map(recursions.lemma_9_4, steps)), both, remark)


def of_bounds(scenarios: list[Scenario]) -> Iterator[Check]:
    smallest = [replace(each, horizon=1e4) for each in scenarios if each.network is scenarios[0].network]
    unshifted = judge_inequality(bounds.lemma_9_5(replace(each, theta=1, offset=1)) for each in smallest)
    remark = f"Without the correction, at K = 1, {outcome(unshifted)}."
    yield Check("lemma 9.5", judge_inequality(map(bounds.lemma_9_5, scenarios)), "exact moments", remark)

    yield Check("lemma 9.6", judge_inequality(bounds.lemma_9_6()), "direct products, in logarithms")

    timid = judge_inequality(chain.from_iterable(bounds.lemma_9_7(replace(each, theta=0.25)) for each in smallest))
    rates = judge_inequality(chain.from_iterable(map(bounds.lemma_9_7, scenarios)))
    yield Check("lemma 9.7", rates, "exact moments", f"Without the correction {outcome(timid)}.")

    theorem = judge_inequality(bounds.theorem_9_1(each) for each in scenarios if each.theta > 2)
    yield Check("theorem 9.1", theorem, "exact moments")


def of_orders() -> Iterator[Check]:
    sweeps = orders.network_sweeps()
    yield Check("lemma 9.8", judge_order(orders.lemma_9_8(sweeps)), "fitted exponents of V̂")
    remainder = "fitted exponents of what the O(·) hides"
    yield Check("theorem 9.2", judge_order(orders.theorem_9_2(sweeps)), remainder)

    with_shift = judge_order(orders.theorem_9_3(lambda n: 1.0, shift=True))
    from_nearby = judge_order(orders.theorem_9_3(lambda n: n**-0.5))
    remark = (
        "The error left from the start does not shrink with n. "
        f"With k + K in place of k it {'holds' if with_shift.holds else 'fails too'}. "
        f"If ‖x(0) − x*‖² = O(1/n), {outcome(from_nearby)}."
    )
    yield Check("theorem 9.3", judge_order(orders.theorem_9_3(lambda n: 1.0)), remainder, remark)

    yield Check("corollary 9.1", judge_order(orders.corollary_9_1(sweeps)), "fitted exponents of K_T")
    yield Check("sharpness", judge_order(orders.sharpness(sweeps)), "fitted exponents of K_T")
