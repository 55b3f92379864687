"""A generator of synthetic sign languages, for the demo and for tests. Lengths are in shoulder widths, y down."""

import itertools
from dataclasses import asdict, dataclass

import numpy as np

from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.skeleton import HANDS, MIRROR, NODES

# How far the thumb and each finger is curled.
HANDSHAPES = {
    "flat": (0, 0, 0, 0, 0),
    "fist": (0.7, 1, 1, 1, 1),
    "point": (0.7, 0, 1, 1, 1),
    "vee": (0.7, 0, 0, 1, 1),
    "claw": (0.4, 0.5, 0.5, 0.5, 0.5),
    "horns": (0, 1, 1, 1, 0),
}
# For a right-handed signer, whose right hand is on the left of the image.
PLACES = {
    "brow": (-0.25, -0.75),
    "chin": (-0.1, -0.25),
    "chest": (-0.1, 0.4),
    "side": (-0.8, 0.2),
    "across": (0.35, 0.15),
}
MOVEMENTS = {
    "tap": lambda t: (0 * t, 0.08 * np.sin(4 * np.pi * t)),
    "drop": lambda t: (0 * t, 0.5 * t - 0.25),
    "sweep": lambda t: (0.25 - 0.5 * t, 0 * t),
    "circle": lambda t: (0.17 * np.cos(2 * np.pi * t), 0.17 * np.sin(2 * np.pi * t)),
    "wave": lambda t: (0.15 * np.sin(4 * np.pi * t), 0 * t),
}
HAND_USES = ("one", "both", "base")  # the other hand rests, mirrors the first, or is held still
_REST = np.array([-0.55, 1.45])
_ASPECT, _FPS = 4 / 3, 25.0


@dataclass(frozen=True)
class Sign:
    """A synthetic word, by its four features."""

    handshape: str
    place: str
    movement: str
    hands: str

    @property
    def word(self) -> str:
        """Its label, which spells out its features."""
        return f"{self.handshape}-{self.place}-{self.movement}-{self.hands}"


@dataclass(frozen=True)
class Signer:
    """A synthetic person's build, habits and place in the image."""

    name: str
    left_handed: bool
    reach: np.ndarray  # (2,) scale of the signing space
    hand_size: float
    tilt: float
    pace: float
    centre: np.ndarray  # (2,) in image heights
    zoom: float  # shoulder width in image heights


def lexicon(words: int, seed: int) -> list[Sign]:
    """The distinct signs of the synthetic language with this seed."""
    signs = [Sign(*parts) for parts in itertools.product(HANDSHAPES, PLACES, MOVEMENTS, HAND_USES)]
    return [signs[i] for i in np.random.default_rng([seed, 0]).choice(len(signs), words, replace=False)]


def phonology_table(words: int, seed: int) -> dict[str, dict[str, str]]:
    """The features of each word of the corpus with the same `words` and `seed`."""
    return {sign.word: asdict(sign) for sign in lexicon(words, seed)}


def generate(words: int, signers: int, repeats: int = 1, left_handed: float = 0.4, seed: int = 0) -> Corpus:
    """Every signer performs every word `repeats` times. `left_handed` is a share of the signers."""
    random = np.random.default_rng([seed, 1])
    lefts = random.permutation(signers) < round(left_handed * signers)
    people = [_signer(f"signer{i + 1:02}", bool(left), random) for i, left in enumerate(lefts)]
    clips = [
        Clip(
            clip_id=f"{seed}/{sign.word}/{signer.name}/{take}",
            label=sign.word,
            xy=_perform(sign, signer, random),
            signer=signer.name,
            aspect=_ASPECT,
            fps=_FPS,
            columns={"handedness": "left" if signer.left_handed else "right"},
        )
        for sign, signer, take in itertools.product(lexicon(words, seed), people, range(repeats))
    ]
    return Corpus.from_clips(clips, synthetic=True)


def _signer(name: str, left_handed: bool, random: np.random.Generator) -> Signer:
    return Signer(
        name,
        left_handed,
        reach=random.uniform(0.85, 1.15, 2),
        hand_size=random.uniform(0.26, 0.34),
        tilt=random.normal(0, 0.15),
        pace=random.uniform(0.75, 1.3),
        centre=random.normal((_ASPECT / 2, 0.45), 0.04),
        zoom=random.uniform(0.24, 0.32),
    )


def _hand(handshape: str, size: float, angle: float, random: np.random.Generator) -> np.ndarray:
    """(21, 2) about the hand's base: a right hand, fingers up. Curling shortens a finger as seen from the front."""
    curl = np.clip(HANDSHAPES[handshape] + random.normal(0, 0.1, 5), 0, 1)
    spread = np.array([0.9, 0.25, 0.0, -0.22, -0.45]) + angle
    bones = np.array([[0.4, 0.35, 0.3, 0.25], *[[1.0, 0.4, 0.26, 0.22]] * 4])
    reach = np.cumsum(bones * np.cos(curl[:, None] * [0, 1.3, 2.6, 3.2]), axis=1)
    joints = reach[..., None] * np.stack([np.sin(spread), -np.cos(spread)], axis=1)[:, None]
    return size * np.concatenate([np.zeros((1, 2)), joints.reshape(20, 2)])


def _perform(sign: Sign, signer: Signer, random: np.random.Generator) -> np.ndarray:
    frames = int(30 * signer.pace * random.uniform(0.85, 1.15))
    time = np.linspace(0, 1, frames)
    raised = np.clip(np.minimum(time, 1 - time) / random.uniform(0.12, 0.22), 0, 1)[:, None]
    stroke = np.stack(MOVEMENTS[sign.movement](np.clip((time - 0.2) / 0.6, 0, 1)), axis=1) * random.uniform(0.8, 1.2)
    active = (PLACES[sign.place] + stroke + random.normal(0, 0.07, 2)) * signer.reach
    passive = {"one": _REST, "both": 0.8 * active, "base": np.array([-0.15, 0.8])}[sign.hands]

    points = np.empty((frames, NODES, 2))
    points[:, :3] = [(0, -0.6), (0.5, 0), (-0.5, 0)]
    for side, goal, shape in (
        ("right", active, sign.handshape),
        ("left", passive, sign.handshape if sign.hands == "both" else "flat"),
    ):
        wrist = _REST + raised * (goal - _REST)
        elbow = (wrist + (-0.5, 0)) / 2 + (-0.25, 0.4)
        hand = wrist[:, None] + _hand(shape, signer.hand_size, signer.tilt + random.normal(0.2, 0.15), random)
        lost = (wrist[:, 1] > random.normal(1.35, 0.12)) | _gap(frames, random)  # a resting hand leaves the picture
        hand[lost] = np.nan
        turn, arm = ((-1, 1), [3, 5]) if side == "left" else ((1, 1), [4, 6])
        points[:, arm], points[:, HANDS[side]] = np.stack([elbow, wrist], axis=1) * turn, hand * turn
    if signer.left_handed:
        points = points[:, MIRROR] * (-1, 1)
    points += random.normal(0, 0.008, points.shape)
    return (signer.centre + signer.zoom * points) / (_ASPECT, 1)


def _gap(frames: int, random: np.random.Generator) -> np.ndarray:
    """(frames,) bool: in one clip of four, the tracker loses a hand for a moment."""
    since = np.arange(frames) - random.integers(frames)
    return (since >= 0) & (since < random.integers(1, 5)) & (random.random() < 0.25)
