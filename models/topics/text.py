"""A topic report's figures as text, so that the terminal and the page say the same."""

from signlab.models.reports import Table
from signlab.models.sweeps.report import Search, trials_tables
from signlab.models.topics.report import FloorGain, TopicReport, TopicResult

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


def label(result: TopicResult) -> str:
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


def search_of(report: TopicReport, result: TopicResult) -> Search:
    """How this detector's settings were chosen."""
    videos, basis = report.videos, f"on {report.videos['val']:,} validation videos"
    if result.left_out:
        scheme = f"leave-one-{result.left_out}-out".replace(" or ", "-or-")
        basis = f"by {scheme} cross-validation on {videos['train'] + videos['val']:,} training and validation videos"
    return Search.of(label(result), basis, result.sweep, result.search)


def searches(report: TopicReport) -> list[Search]:
    """One for each detector."""
    return [search_of(report, result) for result in report.results]


def all_tables(report: TopicReport) -> list[Table]:
    """Those that have rows, the results first."""
    return [results_table(report), *trials_tables(searches(report))] if report.results else []
