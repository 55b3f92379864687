"""Each interval holds for the population that it names, on simulated studies whose seeds reuse their test signers."""

from itertools import product

import numpy as np
import pytest

from signlab.models.corpus.splits import TARGET_FOLDS, Pool, choose_split
from signlab.models.transfer.planning.plan import CorpusUse, EpisodePlan, Plan, Series
from signlab.models.transfer.report import gains
from signlab.models.transfer.report.results import Results


class Simulation:
    """Targets with these numbers of signers, who are held out as a study holds them out."""

    def __init__(self, signers, seeds, donors=4, shared=False):
        self.signers, self.shared, episodes = signers, shared, []
        for (target, count), seed in product(enumerate(signers), range(seeds)):
            group = np.repeat(np.arange(count), 2)
            is_test = choose_split(Pool(np.arange(len(group)), np.tile([0, 1], count), group), 1, TARGET_FOLDS, seed)
            tested = np.unique(group[is_test]).astype(str).tolist()
            episodes.append(
                EpisodePlan(id=f"{target}.{seed}", target=str(target), shots=1, eval_seed=seed, test_signers=tested)
            )
        series = [
            Series(id=f"{arm}{seed}", arm=arm, donor_seed=seed, method="prototype", donor=f"{owner}{seed}")
            for (arm, owner), seed in product(zip("ab", "aa" if shared else "ab", strict=True), range(donors))
        ]
        targets = [CorpusUse(name=str(target)) for target in range(len(signers))]
        self.plan = Plan(arms=["a", "b"], methods=["prototype"], targets=targets, episodes=episodes, series=series)

    def results(self, random, by_signer, donor=0.5, episode=2.0, cell=1.5, tallied=False):
        """One study. `by_signer` holds each target's true gains, and the rest are deviations."""
        plan, accuracy, tallies = self.plan, {}, {}
        in_arm = np.array([[one.arm == "b"] for one in plan.series])
        noise = random.normal(0, cell, (len(in_arm), len(plan.episodes))) + random.normal(0, donor, in_arm.shape)
        noise += in_arm * random.normal(0, episode, len(plan.episodes))
        if self.shared:
            noise += np.tile(random.normal(0, 5, (len(in_arm) // 2, 1)), (2, 1))
        for e, column in zip(plan.episodes, noise.T, strict=True):
            own = 50 + column[:, None] + in_arm * by_signer[int(e.target)][list(map(int, e.test_signers))]
            accuracy.update(zip([(one.id, e.id) for one in plan.series], own.mean(axis=1), strict=True))
            for one, hits in zip(plan.series, own.tolist(), strict=True) if tallied else ():
                tallies[one.id, e.id] = {"signers": {s: [h, 100] for s, h in zip(e.test_signers, hits, strict=True)}}
        return Results(plan, accuracy, tallies)

    def overall(self, *arguments, tallied=False):
        results = self.results(*arguments, tallied=tallied)
        return gains.gain_of(results, "b", "prototype", results.columns(None), signers=tallied)

    def looks(self, results, donors):
        """The overall row at each look, with that many donors an arm."""
        for look, count in enumerate(donors, 1):
            series = [one for one in self.plan.series if one.donor_seed < count]
            seen = Results(self.plan.model_copy(update={"series": series, "looks": {"b": look}}), results.accuracy)
            yield gains.gain_of(seen, "b", "prototype", seen.columns(None))


def misses(spans, truth=0):
    return np.mean([not span.low <= truth <= span.high for span in spans])


@pytest.mark.parametrize(("signers", "seeds"), [((3, 3, 12), 1), ((3, 3, 12), 5), ((3, 3, 38), 20)])
def test_both_intervals_hold_when_targets_and_signers_differ(signers, seeds, studies=700):
    random, simulation, own, new = np.random.default_rng(0), Simulation(signers, seeds), [], []
    for _ in range(studies):
        by_signer = [random.normal(random.normal(0, 5), 6, count) for count in signers]  # languages gain 0 on average
        row = simulation.overall(random, by_signer)
        own.append(not row.low <= np.mean([values.mean() for values in by_signer]) <= row.high)
        new.append(row.new_target)
    assert np.mean(own) <= 0.06
    assert misses(new) <= 0.06
    print(f"false alarms: {np.mean(own):.1%} on these targets, {misses(new):.1%} for languages like these")


@pytest.mark.parametrize("shared", [False, True])
def test_both_intervals_hold_over_several_looks_at_such_a_study(shared, studies=400):
    random, simulation, own, new = np.random.default_rng(4), Simulation((3, 3, 12), 6, 12, shared), [], []
    for _ in range(studies):
        by_signer = [random.normal(random.normal(0, 5), 6, count) for count in simulation.signers]
        rows = list(simulation.looks(simulation.results(random, by_signer, donor=2), (3, 5, 12)))
        assert {row.paired for row in rows} == {shared}
        own.append(misses(rows, np.mean([values.mean() for values in by_signer])) > 0)
        new.append(misses(row.new_target for row in rows) > 0)
    print(f"false alarms at any look: {np.mean(own):.1%} on these targets, {np.mean(new):.1%} for other languages")
    assert max(np.mean(own), np.mean(new)) <= 0.06


def test_the_interval_for_other_signers_holds_however_many_seeds_reuse_these(signers=(3, 3, 8), seeds=15, studies=500):
    random, simulation = np.random.default_rng(1), Simulation(signers, seeds, donors=3)
    rows = [
        simulation.overall(random, [random.normal(0, 6, count) for count in signers], tallied=True)
        for _ in range(studies)
    ]
    assert misses(row.new_signers for row in rows) <= 0.06
    assert misses(rows) > 0.2  # which is why the first interval does not claim them
    print(f"other signers: {misses(row.new_signers for row in rows):.1%}, or {misses(rows):.1%} by `low` and `high`")


@pytest.mark.parametrize("seeds", [3, 50])
def test_seeds_buy_no_significance_for_new_languages(seeds):
    by_signer = [np.full(3, gain) for gain in (12.0, -2, -2, -2)]
    row = Simulation((3,) * 4, seeds).overall(np.random.default_rng(2), by_signer, 0.01, 0.01, 0.1)
    assert (row.verdict, row.low, row.high) == ("gain", pytest.approx(1.5, abs=0.15), pytest.approx(1.5, abs=0.15))
    assert (row.new_target.low, row.new_target.high) == pytest.approx((1.5 - 11.1, 1.5 + 11.1), abs=0.2)


def test_signers_who_take_equal_turns_add_no_width():
    def width(spread):
        by_signer = [spread * np.array([-1.0, 0, 1])] * 2
        row = Simulation((3, 3), 12).overall(np.random.default_rng(3), by_signer)
        assert row.new_target is None
        return row.high - row.low

    assert width(20) == pytest.approx(width(0))
