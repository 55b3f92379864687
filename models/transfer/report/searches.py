"""Each arm's search, as far as it has come."""

from dataclasses import replace

from signlab.models.sweeps.report import Search
from signlab.models.sweeps.trials import Trial
from signlab.models.transfer.jobs.sweep import TrialScore
from signlab.models.transfer.planning.plan import SearchPlan, Validation
from signlab.models.transfer.report.results import Results
from signlab.models.transfer.report.text import joined, method_name


def searches(results: Results) -> list[Search]:
    """In the order of the arms."""
    plan, found = results.plan, []
    for arm in (arm for arm in plan.arms if arm in plan.searches):
        own = plan.searches[arm]
        basis = f"by {method_name(own.method)} on {joined([_clips(results, part) for part in plan.validation])}"
        found.append(Search.of(arm, basis, own.sweep, own.trials or _so_far(results, own), ended=bool(own.trials)))
    return found


def _clips(results: Results, part: Validation) -> str:
    use = part.corpus
    if all(target.name != use.name for target in results.plan.targets):
        return f"the validation corpus {use.title}"
    unit = "signer" if use.split_by == "official" else use.split_by
    return f"{len(part.signers) or 'the'} validation {unit}s of {use.title}"


def _so_far(results: Results, search: SearchPlan) -> list[Trial]:
    trials: dict[str, Trial] = {}
    for attempt in search.attempts:
        for score in results.done([attempt.job], TrialScore):
            trial = trials.get(key := repr(attempt.settings), Trial(attempt.settings, None))
            if attempt.early:
                trials[key] = replace(trial, early_accuracy=score.accuracy)
            else:
                trials[key] = replace(trial, validation_accuracy=score.accuracy)
    return list(trials.values())
