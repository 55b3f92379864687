"""The methods paragraph of a topic study, from the detectors that have finished."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath

from signlab.models.sweeps.report import how_chosen
from signlab.models.topics import text
from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.jobs import FeatureRecipe
from signlab.models.topics.report import TopicReport, TopicResult
from signlab.models.topics.settings import NETWORKS

_LIFTING = "any without depth were lifted after Zelinka and Kanis (2020)"
_FEATURES = {
    "cartesian": f"the 3D coordinates of 50 joints; {_LIFTING}",
    "angular": f"the rotations of 48 bones between 50 joints; {_LIFTING}",
    "precomputed": "computed beforehand",
    "donor": "embeddings by an encoder of isolated signs, of {window:g} s windows at most {stride:g} s apart",
}


def methods_paragraph(report: TopicReport, recipes: Mapping[str, FeatureRecipe]) -> str:
    """`recipes` say how each kind of features was made."""
    return " ".join(_sentences(report, recipes)) if report.results else report.answer


def _sentences(report: TopicReport, recipes: Mapping[str, FeatureRecipe]) -> Iterator[str]:
    videos = report.videos
    yield (
        f"After Budria et al. (2022), each whole video was given one of {len(report.topics)} topics, with "
        f"{videos['train']:,} videos for training, {videos['val']:,} for validation and {videos['test']:,} for testing."
    )
    if report.constructed:
        yield "The videos are constructed, and say nothing about real continuous signing."
    for name, recipe in recipes.items():
        if recipe.kind != "text":
            made = _FEATURES[recipe.kind].format(window=recipe.window, stride=recipe.stride)
            yield f"The features '{text.name(name)}' were {made}. They were standardised within each video."
    if any(result.architecture in NETWORKS for result in report.results):
        yield (
            "Networks were trained by Adam with decoupled weight decay, with padding masked, and kept at their epoch "
            "of best validation accuracy. A network's first run is its winning trial, and any others have fresh seeds."
        )
    if any(result.architecture == "majority" for result in report.results):
        yield "The majority class is the commonest training topic."
    for result in report.results:
        chosen = how_chosen(text.search_of(report, result))
        if result.architecture in NETWORKS:
            yield f"{_network(result)}; {chosen}."
        elif result.architecture == "tfidf":
            yield f"TF-IDF was logistic regression on the transcripts' word weights; {chosen}."
        elif result.architecture == "best":
            yield f"{_kernel_ridge(result)}; {chosen}."
    yield "No test video had a say in any choice. Accuracies have Wilson's 95% interval for the draw of test videos."
    if any(result.over_floor for result in report.results):
        yield "Gains over a floor are paired by test video, and are not corrected for the number of detectors."
    yield from report.warnings


def _source(result: TopicResult) -> str:
    return "transcripts" if result.features == "text" else f"the features '{text.name(result.features)}'"


def _network(result: TopicResult) -> str:
    settings, runs = result.settings, len(result.detectors)
    parts = [f"{text.count(result.parameters)} parameters"]
    if result.features == "text":
        parts.append(f"up to {settings['vocabulary']:,} SentencePiece pieces learnt on the training transcripts")
    if settings["crop"]:
        parts.append(f"training on random stretches of {settings['crop']:,} steps")
    if settings["step_dropout"]:
        parts.append(f"{settings['step_dropout']:.0%} of the steps dropped in training")
    seeds = f"from {runs} seeds" if runs > 1 else "once"
    network = f"The {text.name(result.architecture)} on {_source(result)} ({'; '.join(parts)})"
    return f"{network} was trained {seeds}"


def _kernel_ridge(result: TopicResult) -> str:
    summary, kernel = "their mean and maximum over time", "exp(sharpness × (cosine − 1))"
    if result.features == "text":
        names = f" ({'; '.join(map(_encoder, result.encoders))})" if result.encoders else ""
        summary = f"their TF-IDF and their mean embedding under pretrained sentence encoders{names}"
        kernel += " + word_weight × the cosine of the TF-IDF"
    return (
        f"'best' on {_source(result)} was kernel ridge classification of {summary}, with the kernel {kernel}, "
        "fitted on the training and validation videos together"
    )


def _encoder(version: EncoderVersion) -> str:
    path = PurePath(version.name)
    details = [version.revision and f"revision {version.revision[:8]}", version.precision]
    if version.prefix:
        details.append(f"prefix '{version.prefix}'")
    return ", ".join([path.name if path.is_absolute() else version.name, *filter(None, details)])
