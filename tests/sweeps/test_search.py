"""The search itself, on scores that are computed and not trained."""

import math
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from signlab.models.errors import InputError
from signlab.models.sweeps.search import run_sweep
from signlab.models.sweeps.space import Space, Sweep, SweepOptions
from signlab.models.sweeps.trials import Trial, importance, winner

RATES = {"rate": {"low": 1e-5, "high": 1.0, "log": True}, "layers": {"low": 1, "high": 4}}


def sweep_of(space, **options):
    return Sweep.of(TypeAdapter(Space).validate_python(space), SweepOptions(**options), "search", ["layers"])


def peaked(points, share):
    """Best at a rate of 0.01. Above 0.3 it diverges, and nothing else matters."""
    return [Trial(p, None if p["rate"] > 0.3 else share * (90 - 8 * (math.log10(p["rate"]) + 2) ** 2)) for p in points]


def test_a_grid_tries_every_combination_once_and_at_once():
    calls = []

    def judge(points, share):
        calls.append((points, share))
        return peaked(points, share)

    trials = run_sweep(sweep_of({"rate": [0.001, 0.01, 1.0], "augment": [[], ["flip"]]}), judge)
    expected = [{"rate": rate, "augment": augment} for rate in (0.001, 0.01, 1.0) for augment in ([], ["flip"])]
    assert calls == [(expected, 1.0)]
    assert [trial.validation_accuracy for trial in trials] == [82, 82, 90, 90, None, None]
    assert winner(trials) == 2
    assert importance(trials) == {"rate": 1.0, "augment": 0.0}


@pytest.mark.parametrize("sampler", ["tpe", "random", "qmc"])
def test_a_sampler_finds_the_peak_and_does_the_same_again(sampler):
    sweep = sweep_of(RATES, sampler=sampler, trials=24)
    trials = run_sweep(sweep, peaked)
    assert trials == run_sweep(sweep_of(dict(reversed(RATES.items())), sampler=sampler, trials=24), peaked)
    assert len(trials) == 24
    assert 0.003 < trials[winner(trials)].settings["rate"] < 0.03
    assert {trial.settings["layers"] for trial in trials} <= {1, 2, 3, 4}
    assert next(iter(importance(trials))) == "rate"


@pytest.mark.parametrize(("pruner", "most"), [("halving", 5), ("median", 12)])
def test_a_pruner_trains_few_trials_in_full_and_keeps_the_best(pruner, most):
    rates = np.random.default_rng(0).permutation(np.logspace(-5, -1, 17)).tolist()
    whole = []

    def judge(points, share):
        whole.extend(points if share == 1 else [])
        return peaked(points, share)

    trials = run_sweep(sweep_of({"rate": rates}, pruner=pruner), judge)
    assert len(whole) == sum(not trial.pruned for trial in trials) <= most
    assert trials[winner(trials)].validation_accuracy == pytest.approx(90)
    assert all(trial.early_accuracy is not None for trial in trials)


def test_a_dotted_key_means_the_same_with_and_without_quotes():
    quoted = tomllib.loads('"training.rate" = { low = 0.1, high = 0.2 }\n"training.epochs" = [1, 2]\npairs = 1.0')
    bare = tomllib.loads("training.rate = { low = 0.1, high = 0.2 }\ntraining.epochs = [1, 2]\npairs = [1.0]")
    assert sweep_of(quoted) == sweep_of(bare)
    assert (sweep_of(bare).sampler, sweep_of(bare).trials) == ("tpe", 20)


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (RATES, {"sampler": "grid"}, "search.rate: a grid needs a list"),
        ({name: list(range(30)) for name in "ab"}, {}, "900 settings are too many"),
        ({name: list(range(30)) for name in "abcdefgh"}, {"trials": 5}, "settings are too many"),
    ],
)
def test_a_search_that_cannot_be_run_is_refused(space, options, message):
    with pytest.raises(InputError, match=message):
        sweep_of(space, **options)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(1, 40))
def test_a_sampled_grid_has_distinct_points_of_the_grid(sizes, trials):
    space = {f"key{i}": list(range(size)) for i, size in enumerate(sizes)}
    points = [tuple(point.values()) for point in sweep_of(space, trials=trials).grid()]
    assert len(set(points)) == len(points) == min(trials, math.prod(sizes))
    assert all(value < size for point in points for value, size in zip(point, sizes, strict=True))


def test_a_setting_without_effect_gets_no_credit_for_having_many_values():
    random, shares = np.random.default_rng(0), []
    for _ in range(200):
        trials = [Trial({"many": i % 8, "drawn": random.random()}, random.normal(70, 2)) for i in range(24)]
        shares.append(list(importance(trials).values()))
    assert np.mean(shares) < 0.07


@pytest.mark.parametrize("sampler", ["tpe", "random", "qmc"])
def test_a_space_no_larger_than_the_trials_is_tried_whole(sampler):
    sweep = sweep_of({"rate": [1, 2, 3, 4]}, sampler=sampler)
    trials = run_sweep(sweep, lambda points, _: [Trial(point, 50.0) for point in points])
    assert [trial.settings["rate"] for trial in trials] == [1, 2, 3, 4]
