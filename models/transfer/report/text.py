"""The report's sentences."""

from signlab.models.stats.comparison import MAX_DONORS, alpha_at
from signlab.models.transfer.report.records import Advice, Gain, Interval, Report, Span

METHODS = {"finetune": "fine-tuning", "prototype": "prototypes"}
FLOORS = {
    "chance": "chance",
    "untrained": "the same encoder, untrained",
    "scratch": "training from scratch",
    "landmarks": "raw landmarks",
}


def method_name(method: str) -> str:
    """A method of adaptation, as prose names it."""
    return METHODS.get(method, method)


def signed(value: float | None, digits: int = 1) -> str:
    """A number with its sign, or a dash for none."""
    return "–" if value is None else f"{value:+z.{digits}f}".replace("-", "−")


def span(row: Interval | Span | None) -> str:
    """An interval's ends, or a dash for none."""
    return "–" if row is None or row.low is None else f"{signed(row.low)} to {signed(row.high)}"


def level(look: int) -> str:
    """The confidence of an interval at this look: 95%, 99.5%, 99.83%…"""
    return f"{100 - float(f'{100 * alpha_at(look):.2g}'):.10g}%"


def interval_name(report: Report) -> str:
    """What to call the report's intervals: "95% interval", unless a comparison has had further looks."""
    looks = sorted({row.look for row in report.gains}) or [1]
    return f"{' or '.join(map(level, looks))} interval"


def over_shots(shots: int | None) -> str:
    """One k, or the mean over all."""
    return f"k = {shots}" if shots else "the mean over k"


def pairing(report: Report) -> str:
    """A sentence to append, with its space, if any arm is compared with the baseline donor by donor."""
    if not (arms := list(dict.fromkeys(row.arm for row in report.gains if row.paired))):
        return ""
    return f" Donors are shared between {report.arms[0]} and {joined(arms)}, and are compared in pairs."


def p_value(p: float | None) -> str:
    """A p-value to three places, or a dash for none."""
    return "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def answer(report: Report) -> str:
    """The headline: a single comparison under each method, or several under the first, and how far it holds."""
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
        overall = [row for row in overall if row.method == method]
        body = joined([f"{row.arm} {_finding(row)} {_figures(row)}" for row in overall])
        body = body and f"against {report.arms[0]} with {method_name(method)}, {body}"
    if not body:
        return (
            "No answer yet: each arm needs a donor with all its cells."
            if report.state in ("queued", "running")
            else "No answer: too many cells are missing."
        )
    lead = ["so far"] * (report.missing_cells > 0) + ["on synthetic data"] * report.synthetic
    sentence = ", ".join([*lead, body]) if lead or len(report.arms) > 1 else f"the arm {body}"
    return " ".join([f"{sentence[0].upper()}{sentence[1:]}.", *_disagreement(report, overall), *_looks(overall)])


def _disagreement(report: Report, overall: list[Gain]) -> list[str]:
    """A sentence, if some targets gain and others lose."""
    found = {}
    for row in overall:
        own = [r for r in report.gains if (r.arm, r.method, r.shots) == (row.arm, row.method, None) and r.target]
        ahead, behind = ([str(r.target) for r in own if sign * round(r.gain, 1) > 0] for sign in (1, -1))
        if ahead and behind:
            found[row.arm, method_name(row.method)] = f"ahead on {_some(ahead)} and behind on {_some(behind)}"
    if not found:
        return []
    if len(report.arms) > 2:
        return [f"The targets disagree in sign for {joined([arm for arm, _ in found])}."]
    sides = [f"with {method}, {arm} is {where}" for (arm, method), where in found.items()]
    return [f"The targets disagree in sign: {'; '.join(sides)}."]


def _some(targets: list[str]) -> str:
    return joined(targets) if len(targets) <= 4 else f"{len(targets)} targets"


def _looks(overall: list[Gain]) -> list[str]:
    if (look := max((row.look for row in overall if row.low is not None), default=1)) == 1:
        return []
    return [f"This is look {look} at these results, so intervals are wider than 95% ones."]


def warnings(report: Report) -> list[str]:
    """What a reader must know before trusting the answer."""
    found = []
    if report.missing_cells:
        found.append(
            f"{report.missing_cells} of {report.expected_cells} cells are missing. "
            "Each figure uses only donors and episodes that are complete."
        )
    for row in (row for row in report.gains if row.target is None and row.shots is None):
        if row.verdict in ("gain", "loss") and row.new_signers and row.new_signers.low <= 0 <= row.new_signers.high:
            found.append(
                f"The {row.verdict} of {row.arm} with {method_name(row.method)} holds for the signers who were tested. "
                f"For other signers of these targets its interval is {span(row.new_signers)}, which more seeds will "
                "not settle."
            )
    overall = [row for row in report.accuracies if row.target is None and row.shots is None]
    if copies := [row.arm for row in overall if len(row.by_donor) > 1 and len(set(row.by_donor.values())) == 1]:
        found.append(
            f"The donors of {joined(list(dict.fromkeys(copies)))} all score the same. Unless the method is "
            "deterministic, check that each had a seed of its own."
        )
    for floor in (row for row in report.floors if row.target is None and row.shots is None):
        if beaten := [f"{row.arm} with {method_name(row.method)}" for row in overall if row.accuracy <= floor.accuracy]:
            who = "No arm beats" if len(beaten) == len(overall) else "These do not beat"
            found.append(
                f"{who} the floor of {FLOORS[floor.floor]} ({floor.accuracy:.1f}%)"
                + ("." if len(beaten) == len(overall) else f": {joined(beaten)}.")
            )
    return found


def advised(row: Advice) -> str:
    """The advice as a sentence, with what adding donors costs."""
    goal = f"a gain of {row.gain:.1f} points for {row.arm} with {method_name(row.method)}"
    if row.donors is None:
        return f"Even {MAX_DONORS} donors an arm would not resolve {goal}; more evaluation seeds or targets may."
    more = f"{row.more} more, allowing for the {level(row.next_look)} interval of look {row.next_look}"
    return f"To resolve {goal} takes {row.donors} donors an arm: {more if row.more else 'no more'}."


def _finding(row: Gain) -> str:
    return {
        "gain": f"gains {row.gain:.1f} points",
        "loss": f"loses {-row.gain:.1f} points",
        "within noise": "is within noise",
        "too few donors": "has too few donors to judge",
        "no seed noise": "gets no verdict",
    }[row.verdict]


def _figures(row: Gain) -> str:
    parts = [] if row.verdict in ("gain", "loss") else [f"{signed(row.gain)} points"]
    if row.verdict == "no seed noise":
        parts.append("but the seeds show no noise to judge by")
    if row.low is not None:
        parts.append(f"{level(row.look)} interval {span(row)}")
    if row.new_target:
        parts[-1] += f" on these targets, {span(row.new_target)} for languages like these"
    return f"({', '.join(parts)})"


def joined(parts: list[str]) -> str:
    """A list as prose: a, b and c."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
