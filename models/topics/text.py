"""A topic report's figures as text, so that the terminal and the page say the same."""

from collections.abc import Mapping

from signlab.models.topics.report import Gain, Result, TopicReport

Table = tuple[list[str], list[list[str]]]  # header and rows

NAMES = {
    "lstm": "LSTM",
    "transformer": "Transformer",
    "perceiver": "PerceiverIO",
    "majority": "Majority class",
    "tfidf": "TF-IDF",
    "best": "best",
    "text": "Transcripts",
    "i3d": "I3D",
    "donor": "Donor",
    **{
        f"{kind}{suffix}": f"{kind.title()}{tracker}"
        for kind in ("cartesian", "angular")
        for suffix, tracker in (("", ""), ("-op", " (OpenPose)"), ("-mp", " (MediaPipe)"))
    },
}


def name(key: str) -> str:
    return NAMES.get(key, key)


def label(result: Result) -> str:
    return f"{name(result.architecture)} · {name(result.features)}"


def count(number: float) -> str:
    """Three figures, and k, M or B."""
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size:
            return f"{float(f'{number / size:.3g}'):g}{unit}"
    return f"{number:.0f}"


def spread(accuracy: float, sd: float | None) -> str:
    return f"{accuracy:.1f}" + (f" ± {sd:.1f}" if sd else "")


def point(settings: Mapping[str, object], separator: str = ", ") -> str:
    return separator.join(f"{key} = {str(value).lower()}" for key, value in settings.items()) or "as given"


def gain(found: Gain | None) -> str:
    if found is None:
        return ""
    interval = "" if found.low is None else f" [{found.low:+.1f}, {found.high:+.1f}]"
    return f"{found.gain:+.1f}{interval} vs {name(found.floor)}: {found.verdict}"


def results_table(report: TopicReport) -> Table:
    paper = ["Paper"] * bool(report.published)
    header = [
        "Architecture",
        "Features",
        "Test %",
        "95% interval",
        *paper,
        "Val %",
        "Parameters",
        "FLOPs",
        "Against floor",
    ]
    rows = [
        [
            name(r.architecture),
            name(r.features),
            spread(r.accuracy, r.sd),
            f"{r.low:.1f} to {r.high:.1f}",
            *[spread(r.published.accuracy, r.published.sd) if r.published else ""] * len(paper),
            f"{r.validation_accuracy:.1f}",
            count(r.parameters),
            count(r.flops),
            gain(r.over_floor),
        ]
        for r in report.results
    ]
    return header, rows
