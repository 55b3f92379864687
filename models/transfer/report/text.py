"""The report's sentences."""

from signlab.models.stats.comparison import MAX_DONORS
from signlab.models.transfer.report.records import Advice, Gain, Interval, Report

METHODS = {"finetune": "fine-tuning", "prototype": "prototypes"}
FLOORS = {"chance": "chance", "scratch": "training from scratch", "landmarks": "raw landmarks"}


def method_name(method: str) -> str:
    return METHODS.get(method, method)


def signed(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:+z.{digits}f}".replace("-", "−")


def span(row: Interval) -> str:
    return "–" if row.low is None else f"{signed(row.low)} to {signed(row.high)}"


def p_value(p: float | None) -> str:
    return "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def answer(report: Report) -> str:
    """One sentence: a single comparison under each method, or several under the first."""
    overall = [row for row in report.gains if row.target is None and row.shots is None]
    if len(report.arms) == 1:
        means = [row for row in report.accuracies if row.target is None and row.shots is None]
        body = joined([f"{row.accuracy:.1f}% with {method_name(row.method)}" for row in means])
        body = body and f"{report.arms[0]} reaches {body}, with no other arm to compare"
    elif len(report.arms) == 2:
        body = joined([f"{_finding(row)} with {method_name(row.method)} {_figures(row)}" for row in overall])
        body = body and f"against {report.arms[0]}, {report.arms[1]} {body}"
    else:
        method = next((m for m in report.methods if any(row.method == m for row in overall)), "")
        body = joined([f"{row.arm} {_finding(row)} {_figures(row)}" for row in overall if row.method == method])
        body = body and f"against {report.arms[0]} with {method_name(method)}, {body}"
    if not body:
        return (
            "No answer yet: each arm needs a donor with all its cells."
            if report.state in ("queued", "running")
            else "No answer: too many cells are missing."
        )
    lead = ["so far"] * (report.missing_cells > 0) + ["on synthetic data"] * report.synthetic
    sentence = ", ".join([*lead, body]) if lead or len(report.arms) > 1 else f"the arm {body}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def warnings(report: Report) -> list[str]:
    found = []
    if report.missing_cells:
        found.append(
            f"{report.missing_cells} of {report.expected_cells} cells are missing. "
            "Each figure uses only donors and episodes that are complete."
        )
    overall = [row for row in report.accuracies if row.target is None and row.shots is None]
    for floor in (row for row in report.floors if row.target is None and row.shots is None):
        if beaten := [f"{row.arm} with {method_name(row.method)}" for row in overall if row.accuracy <= floor.accuracy]:
            who = "No arm beats" if len(beaten) == len(overall) else "These do not beat"
            found.append(
                f"{who} the floor of {FLOORS[floor.floor]} ({floor.accuracy:.1f}%)"
                + ("." if len(beaten) == len(overall) else f": {joined(beaten)}.")
            )
    return found


def advised(row: Advice) -> str:
    goal = f"a gain of {row.gain:.1f} points for {row.arm} with {method_name(row.method)}"
    if row.donors is None:
        return f"Even {MAX_DONORS} donors an arm would not resolve {goal}; more evaluation seeds or targets may."
    return f"To resolve {goal} takes {row.donors} donors an arm: " + (f"{row.more} more." if row.more else "no more.")


def _finding(row: Gain) -> str:
    return {
        "gain": f"gains {row.gain:.1f} points",
        "loss": f"loses {-row.gain:.1f} points",
        "within noise": "is within noise",
        "too few donors": "has too few donors to judge",
    }[row.verdict]


def _figures(row: Gain) -> str:
    parts = [f"{signed(row.gain)} points"] * (row.verdict not in ("gain", "loss"))
    return f"({', '.join(parts + [f'95% interval {span(row)}'] * (row.low is not None))})"


def joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
