"""Running a sweep: a grid or one of Optuna's samplers proposes points, and a pruner may drop them early.

A sweep is a pure function of its scores. A job can therefore stop to wait for trials, and start again from the top.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from signlab.models.sweeps.space import Point, Range, Sweep
from signlab.models.sweeps.trials import EARLY_SHARE, Trial

# Trains these points for this share of their epochs, and scores them on the validation data.
Judge = Callable[[Sequence[Point], float], Sequence[Trial]]

_ROUND = 4  # trials at once, where later ones depend on earlier ones; fixed, so that workers do not shape the result
_RANDOM_FIRST = 8
_DIGITS = 3  # significant ones of a drawn number, so that the winner can be typed into a spec


def run_sweep(sweep: Sweep, judge: Judge) -> list[Trial]:
    """The trials, in the order in which they were proposed."""
    study, trials = _study(sweep), list[Trial]()
    # Sorted, so that the order in which a spec is written does not change what a sampler draws.
    distributions = {name: _distribution(sweep.space[name]) for name in sorted(sweep.space)}
    at_once = _ROUND if sweep.sampler == "tpe" or sweep.pruner == "median" else sweep.trials
    while len(trials) < sweep.trials:
        asked = [study.ask(distributions) for _ in range(min(at_once, sweep.trials - len(trials)))]
        points = [_point(sweep, trial) for trial in asked]
        found = _pruned(asked, judge(points, EARLY_SHARE)) if sweep.pruner else [Trial(p, None) for p in points]
        kept = [i for i, trial in enumerate(found) if not trial.pruned]
        for i, whole in zip(kept, judge([points[i] for i in kept], 1.0), strict=True):
            found[i] = replace(whole, early_accuracy=found[i].early_accuracy)
        for asking, trial in zip(asked, found, strict=True):
            if trial.pruned:
                study.tell(asking, state=TrialState.PRUNED)
            else:
                study.tell(asking, trial.validation_accuracy or 0.0)  # a sampler should learn to avoid what diverges
        trials += found
    return trials


def _study(sweep: Sweep) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed=0)
        if sweep.sampler == "tpe":
            sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_FIRST, seed=0, constant_liar=True)
        elif sweep.sampler == "qmc":
            sampler = optuna.samplers.QMCSampler(scramble=True, seed=0, warn_independent_sampling=False)
    pruner: optuna.pruners.BasePruner = optuna.pruners.MedianPruner(n_startup_trials=_ROUND)
    if sweep.pruner == "halving":
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=round(1 / EARLY_SHARE))
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    for point in sweep.grid() if sweep.sampler == "grid" else ():
        lists = ((name, values) for name, values in sweep.space.items() if isinstance(values, list))
        study.enqueue_trial({name: values.index(point[name]) for name, values in lists})
    return study


def _distribution(values: list | Range) -> BaseDistribution:
    """A listed value is known to Optuna by its place, since it may be a list itself."""
    if isinstance(values, list):
        return CategoricalDistribution(range(len(values)))
    if isinstance(values.low, int) and isinstance(values.high, int):
        return IntDistribution(values.low, values.high, values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _point(sweep: Sweep, trial: optuna.Trial) -> Point:
    point = {}
    for name, values in sweep.space.items():
        drawn = trial.params[name]
        if isinstance(values, list):
            point[name] = values[drawn]
        elif isinstance(drawn, int):
            point[name] = drawn
        else:
            point[name] = min(max(float(f"{drawn:.{_DIGITS}g}"), values.low), values.high)
    return point


def _pruned(asked: list[optuna.Trial], early: Sequence[Trial]) -> list[Trial]:
    """The pruner meets the best first, so that it does not keep a poor trial for having come early."""
    scores, dropped = [trial.validation_accuracy for trial in early], set()
    for i in sorted(range(len(asked)), key=lambda i: -(scores[i] or 0)):
        asked[i].report(scores[i] or 0.0, step=1)
        if asked[i].should_prune():
            dropped.add(i)
    return [Trial(trial.settings, None, early_accuracy=scores[i], pruned=i in dropped) for i, trial in enumerate(early)]
