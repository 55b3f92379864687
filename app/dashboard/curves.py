"""A study's live training curves, overlaid across its donors."""

from typing import Any

from signlab.app.charts.colours import arm_colours
from signlab.app.charts.training import Run, training
from signlab.app.dashboard import components
from signlab.app.operations import jobs, reports
from signlab.app.store import Store


def _curves(store: Store, study: str) -> Any:
    plan = reports.plan_of(store, study)
    colours, curves = arm_colours(plan.arms), jobs.curves(store, [donor.id for donor in plan.donors])
    donors = {donor.id: donor for donor in reversed(plan.donors)}  # one that arms share is the first arm's
    runs = [
        Run(f"{d.arm} donor {d.seed}, {d.clips} clips", d.arm, colours[d.arm], curves[d.id])
        for d in reversed(donors.values())
    ]
    return components.chart(training(runs, f"A line is a donor, learning {plan.donor_titles}."))


def _stamp(store: Store, study: str) -> list[float]:
    return [job.progress for job in jobs.list_jobs(store, study, kind="donor.train", limit=1000)]


live_curves = components.live("curves", _curves, _stamp, later=True)
