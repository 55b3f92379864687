"""A topic report's figures as text, so that the terminal and the page say the same."""

from collections.abc import Mapping

from signlab.models.reports import Table
from signlab.models.topics.report import FloorGain, Result, TopicReport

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
    """An architecture's or a kind of features' name for readers."""
    return NAMES.get(key, key)


def label(result: Result) -> str:
    """Such as "LSTM · Transcripts", for a result."""
    return f"{name(result.architecture)} · {name(result.features)}"


def count(number: float) -> str:
    """Three figures, and k, M or B."""
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size:
            return f"{float(f'{number / size:.3g}'):g}{unit}"
    return f"{number:.0f}"


def spread(accuracy: float, sd: float | None) -> str:
    """An accuracy, with its standard deviation if it has one."""
    return f"{accuracy:.1f}" + (f" ± {sd:.1f}" if sd else "")


def point(settings: Mapping[str, object], separator: str = ", ") -> str:
    """The settings of one trial, as they are written in a spec."""
    return separator.join(f"{key} = {str(value).lower()}" for key, value in settings.items()) or "as given"


def gain(found: FloorGain | None) -> str:
    """A gain over a floor, with its interval and verdict."""
    if found is None:
        return ""
    interval = "" if found.low is None else f" [{found.low:+.1f}, {found.high:+.1f}]"
    return f"{found.gain:+z.1f}{interval}".replace("-", "−") + f" vs {name(found.floor)}: {found.verdict}"


def results_table(report: TopicReport) -> Table:
    """A row for each architecture and kind of features, with the paper's figure where the videos are its own."""
    header = ["Architecture", "Features", "Test %", "95% interval", "Val %", "Parameters", "FLOPs", "Against floor"]
    rows = [
        [
            name(r.architecture),
            name(r.features),
            spread(r.accuracy, r.sd),
            f"{r.low:.1f} to {r.high:.1f}",
            f"{r.validation_accuracy:.1f}",
            count(r.parameters),
            count(r.flops),
            gain(r.over_floor),
        ]
        for r in report.results
    ]
    caption = f"Mean ± standard deviation over runs, on {report.test_videos}."
    if report.published:
        caption += " Paper: as printed by Budria et al. (2022), whose networks' sizes and test videos may differ."
        header.insert(4, "Paper")
        for row, r in zip(rows, report.results, strict=True):
            row.insert(4, spread(r.published.accuracy, r.published.sd) if r.published else "")
    return Table("results", "Topic detection", caption, header, rows, labels=2)


def search_table(report: TopicReport) -> Table:
    """Every point that each search tried."""
    rows = [
        [
            label(result),
            point(trial.settings),
            "diverged" if trial.validation_accuracy is None else f"{trial.validation_accuracy:.1f}",
            "chosen" if number == result.chosen else "",
        ]
        for result in report.results
        for number, trial in enumerate(result.search)
        if len(result.search) > 1
    ]
    caption = "Validation accuracy chooses, then validation loss."
    return Table("search", "Settings tried", caption, ["Detector", "Settings", "Val %", ""], rows, labels=2)


def all_tables(report: TopicReport) -> list[Table]:
    """Those that have rows, the results first."""
    return [table for table in (results_table(report), search_table(report)) if table.rows] if report.results else []
