"""Time the commands, routes and pages on a synthetic corpus of a given size, and on a study of the paper's size.

    python benchmarks/interfaces.py [--clips 32000] [--only corpus paper ...]

AUTSL has about 32,000 clips of 226 words. Clips here have about 60 frames, as its do. Networks are of the `smoke`
preset, so the times are signlab's own and not those of training. Pages are drawn in the Chromium on PATH.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tomli_w
from lab import SPEC, Lab
from playwright.sync_api import sync_playwright
from stopwatch import Stopwatch

from signlab.models.corpus.synthetic import generate
from signlab.models.npz import write_npz

QUICK = SPEC | {"training": {"epochs": 1}, "finetune": {"epochs": 1}, "mechanism": True}
TABS = ("results", "checks", "mechanism", "cells", "settings")


def write_corpus(path: Path, clips: int) -> None:
    """A few generated signers, repeated with noise under 43 names."""
    words = min(226, clips // 40)
    base, random = generate(words, 8, seed=7), np.random.default_rng(0)
    chosen = np.arange(clips) % len(base)
    offsets = np.concatenate([[0], 2 * base.lengths[chosen]]).cumsum()
    xy = np.lib.format.open_memmap(path.with_suffix(".npy"), "w+", np.float32, (int(offsets[-1]), 49, 2))
    for start in range(0, len(xy), len(doubled := base.xy.repeat(2, axis=0))):
        part = xy[start : start + len(doubled)]
        part[:] = doubled[: len(part)] + random.normal(0, 0.002, (len(part), 1, 2)).astype(np.float32)
    signers = np.char.add("signer", random.integers(43, size=clips).astype(str))
    np.savez(path, xy=xy, offsets=offsets, label=base.label[chosen], signer=signers, synthetic=True)
    path.with_suffix(".npy").unlink()


def run(watch: Stopwatch, folder: Path, name: str, **spec: object) -> dict:
    (path := folder / f"{name}.toml").write_text(tomli_w.dumps(QUICK | spec))
    watch.command("study", "run", path, "--check", label=f"study run --check: {name}")
    return watch.command("study", "run", path, label=f"study run: {name}")


def corpus(watch: Stopwatch, folder: Path) -> None:
    for route in ("", "/audit", "/clips?only=hand_missing&offset=100", "/playback?clip=7"):
        watch.route(f"corpora/large{route}")
    for words in (["list"], ["show", "large"], ["audit", "large"], ["export", "large", folder / "out.npz"]):
        watch.command("corpus", *words)
    (folder / "out.npz").unlink()
    watch.command("dominance", "large", "--learn-from", "target0", "--preset", "smoke")
    watch.route("corpora/large/dominance")
    for path in ("", *(f"/large?view={tab}" for tab in ("missing", "leading", "coverage", "clips", "import"))):
        watch.visit(f"/corpora{path}")
    watch.command("corpus", "mirror", "large")
    watch.command("corpus", "mirror", "large", "--undo")


def study(watch: Stopwatch, folder: Path, report: dict) -> None:
    id, cell = report["id"], report["cells"][-1]
    where = f"arm={cell['arm']}&target={cell['target']}"
    routes = ["", "/report", "/advice", "/cells", f"/cells/{cell['id']}", "/cells.csv", "/predictions.csv"]
    for route in (*routes, f"/confusions?{where}&method=prototype", f"/embedding?{where}", f"/compare/{id}", "/export"):
        watch.route(f"studies/{id}{route}")
    for view in (*TABS, f"cells&cell={cell['id']}"):
        watch.visit(f"/studies/{id}?view={view}")
    watch.visit(f"/studies/{id}/compare/{id}")
    watch.command("study", "report", id)
    watch.command("study", "report", id, "--out", folder / "paper")


def paper(watch: Stopwatch, folder: Path) -> None:
    """Seven donors, six targets, three k and five evaluation seeds, by both methods."""
    size = {"donor_seeds": {"standard": 4, "mirrored": 3}, "shots": [1, 5, 10], "eval_seeds": 5}
    report = run(watch, folder, "paper-sized", targets=[f"target{n}" for n in range(6)], **size)
    study(watch, folder, report)
    watch.command("study", "import", folder / "paper" / "cells.csv")


def donor(watch: Stopwatch, folder: Path) -> None:
    run(watch, folder, "large donor", donor="large", arms=["mirrored"], donor_seeds=1, methods=["prototype"])


def target(watch: Stopwatch, folder: Path) -> None:
    report = run(watch, folder, "large target", targets=["large"], donor_seeds=1, methods=["prototype"], floors=False)
    study(watch, folder, report)


def recogniser(watch: Stopwatch, folder: Path) -> None:
    trained = run(watch, folder, "small", methods=["prototype"], donor_seeds=1)["donors"][0]["id"]
    write_npz(generate(2, 2, seed=9), clips := folder / "clips.npz")
    watch.command("recogniser", "build", "--donor", trained, "--corpus", "large", "--name", "words")
    for words in (["predict", "words", clips], ["add", "words", clips, "--word", "new"], ["show", "words"], ["list"]):
        watch.command("recogniser", *words)
    watch.command("recogniser", "remove", "words", "--word", "new")
    watch.command("recogniser", "export", "words", folder / "words.onnx")
    question = {"clips": [{"landmarks": np.random.default_rng(0).random((60, 49, 2)).tolist()}]}
    for _ in ("cold", "warm"):
        watch.route("recognisers/words/predict/landmarks", "POST", json=question)
    for path in ("", "/words"):
        watch.route(f"recognisers{path}")
        watch.visit(f"/recognisers{path}")


def topics(watch: Stopwatch, folder: Path) -> None:
    """As many made-up transcripts as How2Sign has videos."""
    random, splits = np.random.default_rng(0), ["train"] * 8 + ["val", "test"]
    texts = [" ".join(f"w{n}" for n in random.zipf(1.3, 250) + i // 10 % 10) for i in range(2456)]
    rows = [f"v{i},{splits[i % 10]},topic{i // 10 % 10},{text}" for i, text in enumerate(texts)]
    (folder / "topics.csv").write_text("\n".join(["video_id,split,topic,transcript", *rows]))
    spec = {"data": "topics.csv", "architectures": ["majority", "tfidf"], "constructed": True}
    (folder / "topics.toml").write_text(tomli_w.dumps(spec))
    id = watch.command("topics", "run", folder / "topics.toml")["id"]
    watch.command("topics", "predict", id, "--text", "w3 w4")
    watch.route(f"topics/{id}/report")
    for path in ("", f"/{id}", f"/{id}?view=confusions"):
        watch.visit(f"/topics{path}")


def lab(watch: Stopwatch, folder: Path) -> None:
    watch.command("--help")
    for noun in ("study", "job", "donor", "token"):
        watch.command(noun, "list")
    for path in ("studies", "jobs", "donors", "corpora", "workers"):
        watch.route(path)
    for path in ("/studies", "/studies/new", "/jobs", "/workers"):
        watch.visit(path)
    watch.command("reclaim", "--dry-run")
    watch.command("backup", folder / "backup.zip")


PARTS = {part.__name__: part for part in (paper, corpus, donor, target, recogniser, topics, lab)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=32_000)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Lab(Path(name, "home"), slots=2) as running, sync_playwright() as tool:
        print(f"`signlab up` answered after {running.seconds_to_answer:.1f} s. Time, web memory, other memory:")
        stopwatch = Stopwatch(running, tool.chromium.launch(executable_path=shutil.which("chromium")).new_page())
        stopwatch.visit("/studies")
        for number in range(6):
            running.add_corpus(f"target{number}", generate(8, 18, seed=10 + number))
        write_corpus(file := Path(name, "large.npz"), arguments.clips)
        stopwatch.command("corpus", "import", file, "--name", "large")
        file.unlink()
        for part in arguments.only:
            PARTS[part](stopwatch, Path(name))
