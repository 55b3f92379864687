"""The direct tracker beside the usual OpenCV and Holistic loop: CPU time, hands found, agreement and accuracy.

    SIGNLAB_STOCK_PYTHON=.venv/stock/bin/python python benchmarks/extraction.py VIDEOS/manifest.csv

The manifest has the columns path, label and signer. The methods take turns clip by clip, so that a busy machine
slows all alike. CPU time is that of whole processes, with their start-up. Last comes a whole `signlab corpus import`
of the manifest into an empty home, with its command, worker, jobs and storing.
"""

import argparse
import contextlib
import csv
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

USUAL, DIRECT, IN_FULL = "usual loop", "direct", "direct, no shortcuts"
BODY, HANDS = slice(0, 7), (slice(7, 28), slice(28, 49))
STEPS = 16  # frames to which a clip is resampled for the nearest neighbour


def usual_loop(path: str) -> np.ndarray:
    """(frames, 49, 2) as shares of the image, by the loop of most tutorials and papers."""
    import cv2
    import mediapipe as mp

    capture, rows = cv2.VideoCapture(path), []
    with mp.solutions.holistic.Holistic() as holistic:
        while (frame := capture.read())[0]:
            result, row = holistic.process(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)), np.full((49, 2), np.nan)
            if pose := result.pose_landmarks:
                row[BODY] = [(pose.landmark[i].x, pose.landmark[i].y) for i in (0, 11, 12, 13, 14, 15, 16)]
            for nodes, hand in zip(HANDS, (result.left_hand_landmarks, result.right_hand_landmarks), strict=True):
                if hand:
                    row[nodes] = [(point.x, point.y) for point in hand.landmark]
            rows.append(row)
    capture.release()
    return np.array(rows)


def serve(method: str) -> None:
    """Answer each path on standard input with its landmarks and, where known, the aspect and the recovered hands."""

    def answer(*values: object) -> None:
        pickle.dump(values, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    paths = (line.rstrip("\n") for line in sys.stdin)
    if method == USUAL:
        for path in paths:
            answer(usual_loop(path), None, None)
    elif method == DIRECT:
        from signlab.worker.tracking import open_tracker

        tracker = open_tracker()
        for track in (tracker.track(Path(path)) for path in paths):
            answer(track.xy, track.aspect, track.recovered)
        tracker.close()
    else:
        from signlab.worker.tracking import ensure_models
        from signlab.worker.tracking.direct import DirectEngine
        from signlab.worker.tracking.engine import track_video
        from signlab.worker.tracking.video import Video

        engine = DirectEngine(ensure_models(), bridge=0)
        for track in (track_video(engine, Video(Path(path))) for path in paths):
            answer(track.xy, track.aspect, track.recovered)


def run_in_turns(methods: list[str], paths: list[Path]) -> tuple[dict[str, list[tuple]], dict[str, float]]:
    """Each method's answers and CPU seconds."""
    stock_python = os.environ.get("SIGNLAB_STOCK_PYTHON") or sys.executable
    processes = {
        method: subprocess.Popen(
            [stock_python if method == USUAL else sys.executable, __file__, "--serve", method],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if method == USUAL else None,  # MediaPipe logs several lines a clip
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
        )
        for method in methods
    }
    answers: dict[str, list[tuple]] = {method: [] for method in methods}
    for path in paths:
        for method, process in processes.items():
            assert process.stdin and process.stdout
            process.stdin.write(os.fsencode(path) + b"\n")
            process.stdin.flush()
            try:
                answers[method].append(pickle.load(process.stdout))
            except EOFError:
                sys.exit(f"'{method}' stopped at {path}. The usual loop needs mediapipe in SIGNLAB_STOCK_PYTHON.")
    seconds = {}
    for method, process in processes.items():
        before = children_seconds()
        process.communicate()
        seconds[method] = children_seconds() - before
    return answers, seconds


def whole_import(manifest: Path) -> float:
    """CPU seconds of every process of the command. They are sampled, since not all are waited for."""
    import psutil

    used: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as home:
        command = [str(Path(sys.executable).with_name("signlab")), "corpus", "import", str(manifest), "--name", "timed"]
        own = {name: value for name, value in os.environ.items() if not name.endswith("_URL")}
        process = psutil.Popen(command, env=own | {"SIGNLAB_HOME": home, "SIGNLAB_SLOTS": "1"}, stdout=sys.stderr)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                for member in (process, *process.children(recursive=True)):
                    used[member.pid] = sum(member.cpu_times()[:2])
            time.sleep(0.05)
    if process.returncode:
        sys.exit("The import failed.")
    return sum(used.values())


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def in_shoulder_widths(xy: np.ndarray, aspect: float, like: np.ndarray) -> np.ndarray:
    """Centred and scaled by the median shoulders of `like`."""
    left, right = np.nanmedian(like[:, 1:3], axis=0) * (aspect, 1)
    return (xy * (aspect, 1) - (left + right) / 2) / np.linalg.norm(left - right)


def without_recovered(clip: np.ndarray, recovered: np.ndarray | None) -> np.ndarray:
    clip = clip.copy()
    if recovered is not None:
        clip[:, 7:][recovered.repeat(21, axis=1)] = np.nan
    return clip


def features(clip: np.ndarray) -> np.ndarray:
    """Each hand's shape from its own wrist, and the body's wrists, over the frames that show a hand."""
    hands = np.stack([clip[:, nodes] for nodes in HANDS], axis=1)
    shown = np.flatnonzero(~np.isnan(hands[:, :, 0, 0]).all(axis=1))
    frames = shown[np.linspace(0, len(shown) - 1, STEPS).round().astype(int)] if len(shown) else np.zeros(STEPS, int)
    return np.nan_to_num(np.concatenate([(hands - hands[:, :, :1])[frames].ravel(), clip[frames, 5:7].ravel()]))


def accuracies(clips: list[np.ndarray], labels: np.ndarray, signers: np.ndarray) -> tuple[float, float]:
    """Nearest neighbour with one other signer as the support, and with all other signers."""
    vectors = np.stack([features(clip) for clip in clips])
    distances = np.stack([np.abs(vectors - vector).sum(axis=1) for vector in vectors])

    def hits(support: np.ndarray, tested: np.ndarray) -> np.ndarray:
        tested = tested & np.isin(labels, labels[support])
        return labels[support][distances[tested][:, support].argmin(axis=1)] == labels[tested]

    own = [signers == signer for signer in np.unique(signers)]
    return np.concatenate([hits(s, ~s) for s in own]).mean(), np.concatenate([hits(~s, s) for s in own]).mean()


def measures(answers: list[tuple], usual: list[np.ndarray], aspects: list[float]) -> dict[str, str]:
    """Hands found and agreement, over the frames that OpenCV decodes too."""
    ours, theirs, flags, in_view = [], [], [], []
    for (xy, _, recovered), reference, aspect in zip(answers, usual, aspects, strict=True):
        frames = min(len(xy), len(reference))
        ours.append(in_shoulder_widths(xy[:frames], aspect, reference))
        theirs.append(in_shoulder_widths(reference[:frames], aspect, reference))
        flags.append(np.zeros((frames, 2), bool) if recovered is None else recovered[:frames])
        in_view.append((np.abs(reference[:frames, 5:7] - 0.5) < 0.5).all(axis=2))
    clips = np.concatenate(ours)
    distance = np.linalg.norm(clips - np.concatenate(theirs), axis=2)
    found = ~np.isnan(clips[:, [7, 28], 0])
    parts = {"body": distance[:, BODY].mean(axis=1), "hand": distance[:, 7:].reshape(-1, 21).mean(axis=1)}
    return {
        "hands found": f"{found.sum():,}",
        "of those, recovered": f"{np.concatenate(flags).sum():,}",
        "found, of wrists in view": f"{found[np.concatenate(in_view)].mean():.1%}",
    } | {
        f"{part} distance, median / 95%": "{:.3f} / {:.3f}".format(*np.nanpercentile(values, [50, 95]))
        for part, values in parts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--in-full", action="store_true", help="also run the direct tracker with no shortcuts")
    arguments = parser.parse_args()
    with arguments.manifest.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    methods = [USUAL, DIRECT, IN_FULL] if arguments.in_full else [USUAL, DIRECT]
    answers, seconds = run_in_turns(methods, [arguments.manifest.parent / row["path"] for row in rows])

    usual, aspects = [xy for xy, _, _ in answers[USUAL]], [aspect for _, aspect, _ in answers[DIRECT]]
    labels, signers = (np.array([row[column] for row in rows]) for column in ("label", "signer"))
    frames, table = sum(map(len, usual)), {}
    for method in methods:
        clips = [in_shoulder_widths(xy, a, xy) for (xy, _, _), a in zip(answers[method], aspects, strict=True)]
        first_look = [without_recovered(clip, answer[2]) for clip, answer in zip(clips, answers[method], strict=True)]
        table[method] = {
            "CPU seconds": f"{seconds[method]:.1f}",
            "CPU ms a frame": f"{1000 * seconds[method] / frames:.1f}",
            "speed": f"{seconds[USUAL] / seconds[method]:.2f}×",
            **measures(answers[method], usual, aspects),
            "accuracy, one signer / all others": "{:.1%} / {:.1%}".format(*accuracies(clips, labels, signers)),
            "the same without recovered hands": "{:.1%} / {:.1%}".format(*accuracies(first_look, labels, signers)),
        }
    print(f"{len(rows)} clips, {frames:,} frames\n\n| | {' | '.join(methods)} |\n{'|---' * (len(methods) + 1)}|")
    for measure in table[USUAL]:
        print(f"| {measure} | {' | '.join(table[method][measure] for method in methods)} |")
    whole = whole_import(arguments.manifest)
    print(f"\nWhole import: {whole:.1f} CPU s, {1000 * whole / frames:.1f} ms a frame, {seconds[USUAL] / whole:.2f}×")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(sys.argv[2])
    else:
        main()
