"""The report's sentences."""

from collections import defaultdict
from collections.abc import Iterable

from signlab.models.stats.comparison import MAX_DONORS, alpha_at
from signlab.models.transfer.planning.plan import Plan
from signlab.models.transfer.report.records import Advice, FloorAccuracy, FloorGain, Gain, Interval, Report, Span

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


def floor_name(report: Report, row: FloorAccuracy) -> str:
    """A floor, as prose names it: with its arms, unless it stands beside all."""
    return FLOORS[row.floor] if row.arms == report.arms else f"the encoder of {joined(row.arms)}, untrained"


def synthetic_remark(plan: Plan) -> str:
    """Which targets and donors are synthetic, in sentences. Empty if none is."""
    arms, targets = plan.synthetic_arms, [use.name for use in plan.targets if use.synthetic]
    if targets and all(use.synthetic for use in plan.corpora):
        return "The data are synthetic."
    said = [f"Of the targets, {joined(targets)} {'are' if targets[1:] else 'is'} synthetic."] if targets else []
    if arms:
        said.append(f"The donors{'' if arms == plan.arms else f' of {joined(arms)}'} were trained on synthetic data.")
    return " ".join(said)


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
    goes_on = report.state in ("queued", "running")
    if searching := report.searching:
        verdict, state = ("No answer yet", "is still being searched") if goes_on else ("No answer", "has no winner")
        return f"{verdict}: {joined([f'the arm {arm} {state}' for arm in searching])}."
    if not body:
        return (
            "No answer yet: each arm needs a donor with all its cells."
            if goes_on
            else "No answer: too many cells are missing."
        )
    lead = ["so far"] if report.missing_cells else []
    remark = report.synthetic_remark
    if report.synthetic_mark == "synthetic":
        lead, remark = [*lead, "on synthetic data"], ""
    sentence = ", ".join([*lead, body]) if lead or len(report.arms) > 1 else f"the arm {body}"
    rest = [*_disagreement(report, overall), *_looks(overall), *_searched(report), *_twins(report)]
    return " ".join(filter(None, [remark, f"{sentence[0].upper()}{sentence[1:]}.", *rest, _against_floors(report)]))


def _searched(report: Report) -> list[str]:
    return [
        f"The settings of {search.name} were chosen among {counted([len(search.trials)], 'trial')}, "
        "none of which met a test clip."
        for search in report.searches
    ]


def _twins(report: Report) -> list[str]:
    """A sentence for each arm that has the baseline's very cells, as when a search chooses the baseline's settings."""
    baseline, *others = ({cell.id for cell in report.cells if cell.arm == arm} for arm in report.arms)
    return [
        f"The arm {arm} comes to the same donors and cells as {report.arms[0]}, so there is nothing to compare."
        for arm, own in zip(report.arms[1:], others, strict=True)
        if not report.missing_cells and (own <= baseline or baseline <= own)
    ]


def _against_floors(report: Report) -> str:
    """Whether the donors beat every floor beyond noise, once all cells exist."""
    rows = report.floor_gains
    if report.missing_cells or all(row.floor == "chance" for row in rows):
        return ""
    short, least = {(r.arm, r.method) for r in rows if r.verdict != "gain"}, min(row.gain for row in rows)
    if not short:
        untried = "" if any(row.floor == "scratch" for row in rows) else " Training from scratch was not tried."
        return f"The donors beat every floor, by {least:.1f} points or more.{untried}"
    if winners := [row for row in rows if (row.arm, row.method) not in short]:
        return f"Every floor is beaten beyond noise only by {_who(report, winners)}."
    if least > 0:
        return "The donors score above every floor, but are not shown to beat them all beyond noise."
    return "No arm beats every floor beyond noise."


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
    for floor, name in FLOORS.items():
        if beaten := [row for row in report.floor_gains if row.floor == floor and row.gain <= 0]:
            levels = joined(list(dict.fromkeys(f"{row.baseline_accuracy:.1f}%" for row in beaten)))
            found.append(f"These do not beat the floor of {name} ({levels}): {_who(report, beaten)}.")
    return found


def _who(report: Report, rows: list[FloorGain]) -> str:
    """The rows' arms, each with its methods unless that is all of them."""
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        methods[row.arm][method_name(row.method)] = None
    return joined([a if len(m) == len(report.methods) else f"{a} with {joined(list(m))}" for a, m in methods.items()])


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


def counted(counts: Iterable[int | None], noun: str) -> str:
    """The range of these counts, with their noun: 1 word, or 8 to 11 words."""
    low, high = min(known := [count or 0 for count in counts]), max(known)
    return f"{low} to {high} {noun}s" if low < high else f"{low} {noun}{'' if low == 1 else 's'}"


def joined(parts: list[str]) -> str:
    """A list as prose: a, b and c."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
