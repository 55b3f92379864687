"""A search over 20 equal settings, simulated on the seeds, signers and episodes that the planner really gives it."""

from functools import cache

import numpy as np

from signlab.models.jobs import PlannedJobs
from signlab.models.stats.comparison import compare
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.transfer.planning.search import attempt, with_winner
from signlab.models.transfer.report.results import Results
from tests.sweeps.plans import CORPORA, planned

SETTINGS, STUDIES = 20, 2000
SIGNERS, SIGNER = np.unique(CORPORA["t"].signer, return_inverse=True)


@cache
def design():
    """The seeds of the trials and of the winner, and each validation and test episode's share of every signer."""
    spec, made, search = planned({"training.rate": [0.1 + 1e-9 * n for n in range(SETTINGS)]}, floors=False)
    points, jobs = made.plan.searches["mine"].sweep.grid(), PlannedJobs("")
    attempt(spec, made.plan, search, points[0], 1.0, jobs)
    training, scoring = (job.params for job in jobs.values())
    plan = with_winner(spec, made.plan, search, [Trial(point, 50.0) for point in points]).plan

    def shares(keys):
        counts = np.array([np.bincount(SIGNER[made.episodes[key].test], minlength=len(SIGNERS)) for key in keys])
        return counts / counts.sum(axis=1, keepdims=True)

    results, tested = Results(plan, {}), [donor.seed for donor in plan.donors if donor.arm == "mine"]
    episodes = shares(scoring["validation"][0]["episodes"]), shares([episode.id for episode in plan.episodes])
    return training["seed"], tested, *episodes, results.sampling(results.columns(None))


def alarms(suits_signers):
    """The share of studies that claim a gain: with one arm, with a search, and with the best of 20 arms on test.

    Every donor has luck of its own, overall, with each signer and in each episode. A setting may suit some signers.
    """
    trial_seed, seeds, validation, test, sampling = design()
    random, found = np.random.default_rng(0), []
    every = sorted({trial_seed, *seeds})
    for _ in range(STUDIES):
        shape = (1 + SETTINGS, len(every), len(SIGNERS))  # the baseline comes first
        skill = random.normal(0, 2, (*shape[:2], 1)) + random.normal(0, 2, shape)
        skill += random.normal(0, suits_signers, (shape[0], 1, shape[2]))
        judged = skill[1:, every.index(trial_seed)] @ validation.T + random.normal(0, 3, (SETTINGS, len(validation)))
        cells = skill[:, [every.index(seed) for seed in seeds]] @ test.T
        cells += random.normal(0, 3, cells.shape)
        chosen = winner([Trial({}, score) for score in judged.mean(axis=1)])
        arms = (0, chosen, int(cells[1:].mean(axis=(1, 2)).argmax()))
        found.append([compare(cells[1 + arm], cells[0], sampling).verdict for arm in arms])
    return (np.array(found) == "gain").mean(axis=0), np.isin(found, ["gain", "loss"]).mean(axis=0)


def test_a_search_over_equal_settings_raises_no_more_false_alarms_than_one_arm():
    (one_gain, search_gain, peeked_gain), (one, search, _) = alarms(suits_signers=0)
    print(f"False alarms: one arm {one:.1%}, search {search:.1%}. Gains: {one_gain:.1%}, {search_gain:.1%}.")
    print(f"Gains by the best of {SETTINGS} arms on test: {peeked_gain:.1%}.")
    assert search <= min(0.06, one + 0.01)
    assert peeked_gain > 3 * search_gain


def test_a_search_cannot_find_the_setting_that_suits_the_test_signers():
    (one, search, peeked), _ = alarms(suits_signers=4)
    assert search <= one + 0.015
    assert peeked > 3 * search
