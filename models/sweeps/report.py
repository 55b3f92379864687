"""A search as a report holds it, and as tables and sentences."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel

from signlab.models.reports import Table
from signlab.models.sweeps.space import Range, Sweep
from signlab.models.sweeps.trials import EARLY_SHARE, Trial, importance, winner

_SAMPLERS = {
    "grid": "a grid",
    "random": "random search",
    "qmc": "Optuna's quasi-Monte Carlo sampler",
    "tpe": "Optuna's tree-structured Parzen estimator",
}
_PRUNERS = {"median": "the median rule", "halving": "successive halving"}


class Search(BaseModel):
    """What one search tried, on what, and what it chose."""

    name: str  # of the arm or the detector
    basis: str  # how a trial was judged, such as "on 40 validation videos"
    sweep: Sweep | None  # None where a detector has a grid of its own
    trials: list[Trial]  # those that have a result so far
    chosen: int | None  # in `trials`; None until the search has ended
    importance: dict[str, float]  # by setting: the share of the scores' variance that it explains

    @classmethod
    def of(cls, name: str, basis: str, sweep: Sweep | None, trials: Sequence[Trial], ended: bool = True) -> Self:
        """With the winner and the importances worked out."""
        chosen = winner(trials) if ended else None
        return cls(name=name, basis=basis, sweep=sweep, trials=[*trials], chosen=chosen, importance=importance(trials))


def value_text(value: Any) -> str:
    """A setting's value, much as a spec has it."""
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def point_text(settings: Mapping[str, Any], separator: str = ", ") -> str:
    """Such as "training.rate = 0.002, pairs = 1.0"."""
    return separator.join(f"{key} = {value_text(value)}" for key, value in settings.items()) or "as given"


def how_chosen(search: Search) -> str:
    """For a methods paragraph: what was searched, how and on what, and what won."""
    sweep, how = search.sweep, ""
    if search.chosen is not None and not search.trials[search.chosen].settings:
        return "no setting was searched"
    if sweep:
        space = "; ".join(f"{name} {_span(values)}" for name, values in sweep.space.items())
        how = f" from {_SAMPLERS[sweep.sampler]} ({space})"
    pruning = ""
    if sweep and sweep.pruner:
        pruned = sum(trial.pruned for trial in search.trials)
        pruning = f", of which {_PRUNERS[sweep.pruner]} stopped {pruned} after {EARLY_SHARE:.0%} of their epochs"
    if search.chosen is None:
        return f"no settings have been chosen yet{how}; trials are judged {search.basis}"
    chosen = point_text(search.trials[search.chosen].settings)
    return f"{chosen} was chosen {search.basis}, among {len(search.trials)} trials{how}{pruning}"


def _span(values: list | Range) -> str:
    if isinstance(values, list):
        return f"in {{{', '.join(map(value_text, values))}}}"
    return f"from {values.low:g} to {values.high:g}{' on a log scale' if values.log else ''}"


def trials_table(search: Search, name: str = "search") -> Table:
    """A row for each trial, the best first. `name` is that of its file."""
    trials = search.trials
    settings = list(dict.fromkeys(key for trial in trials for key in trial.settings))
    figures = {
        f"At {EARLY_SHARE:.0%} of the epochs (%)": ("early_accuracy", ".1f"),
        "Validation (%)": ("validation_accuracy", ".1f"),
        "Loss": ("validation_loss", ".3f"),
        "Best epoch": ("epochs", "d"),
    }
    figures = {title: how for title, how in figures.items() if any(getattr(t, how[0]) is not None for t in trials)}

    def row(number: int) -> list[str]:
        trial = trials[number]
        outcome = "chosen" if number == search.chosen else "pruned" if trial.pruned else "–"
        if outcome == "–" and trial.validation_accuracy is None and search.chosen is not None:
            outcome = "failed"
        shown = ["–" if (value := getattr(trial, key)) is None else format(value, f) for key, f in figures.values()]
        return [str(number + 1), *(value_text(trial.settings.get(key, "–")) for key in settings), outcome, *shown]

    order = sorted(
        range(len(trials)),
        key=lambda i: (i != search.chosen, -(trials[i].validation_accuracy or 0), -(trials[i].early_accuracy or 0)),
    )
    caption = (
        f"Judged {search.basis}. The winner's score here is flattered by having been chosen: report its test result. "
        "A trial fails if it diverges, or if its settings do not go together."
    )
    header = ["Trial", *settings, "Outcome", *figures]
    return Table(name, f"Trials of {search.name}", caption, header, list(map(row, order)), labels=2 + len(settings))


def trials_tables(searches: Sequence[Search]) -> list[Table]:
    """One for each search that had a choice, with file names that differ."""
    return [trials_table(one, f"trials-{n}") for n, one in enumerate(searches, 1) if len(one.trials) > 1]
