"""What a corpus can teach of dominance: each signer's side, and a check on words that the network never saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from signlab.models.clips import Clips
from signlab.models.clips.cleanup import FRAMES_OUT
from signlab.models.corpus.skeleton import HANDS
from signlab.models.errors import InputError
from signlab.models.handedness.jobs import TeacherCheck
from signlab.models.handedness.pooling import FEWEST_WORDS, MARGIN

_ONE_HANDED = 0.5  # one hand is up for this much more of a clip than the other
_HELD_OUT_SHARE, _HELD_OUT_CLIPS = 0.2, 100  # of the one-handed clips, whichever is less
_LEAST_RIGHT = 0.8  # of the held-out clips
_REMEDY = "Learn from a corpus with many one-handed and two-handed words; it may be of any sign language."


@dataclass(frozen=True, eq=False)
class Lesson:
    """The labels that a corpus gives its own clips. A side is 1 for left, -1 for right and 0 for not shown."""

    hand: np.ndarray  # (clips,) the side of a one-handed clip
    side: np.ndarray  # (clips,) the side of most of its signer's one-handed clips; with no signer, its own
    held_out: np.ndarray  # (clips,) bool: whole one-handed words, kept from training
    words: tuple[int, int]  # how many are one-handed, and how many others have a clip whose side is shown

    @classmethod
    def of(cls, clips: Clips, words: np.ndarray, signers: np.ndarray) -> Self:
        """From tidied clips. A clip is one-handed only if most of its word's clips show one hand.

        In any other word the tracker has lost a hand, and that is often the leading one, on top of the other.
        """
        bases = clips.points[:, [hand.start for hand in HANDS.values()], 0]
        left, right = (~bases.isnan()).view(len(clips), FRAMES_OUT, 2).float().mean(dim=1).T.cpu().numpy()
        hand = np.sign(left - right) * (np.abs(left - right) > _ONE_HANDED)
        word, signer = (np.unique(column, return_inverse=True)[1] for column in (words, signers))
        sizes = np.bincount(word)
        one_handed = np.bincount(word, hand != 0) > sizes / 2
        hand *= one_handed[word]
        side = np.where(signers == "", hand, np.sign(np.bincount(signer, hand))[signer])
        order = np.random.default_rng(0).permutation(np.flatnonzero(one_handed))
        before = np.cumsum(sizes[order]) - sizes[order]
        held_out = order[before < min(_HELD_OUT_SHARE * sizes[order].sum(), _HELD_OUT_CLIPS)]
        two_handed = np.unique(word[~one_handed[word] & (side != 0)])
        return cls(hand, side, np.isin(word, held_out), (len(order), len(two_handed)))

    def refuse_if_narrow(self, preset: str) -> None:
        """Raise InputError if there are too few words to learn what holds beyond them."""
        one, two = FEWEST_WORDS[preset]
        if self.words[0] < one:
            cause = f"it has {self.words[0]} one-handed words, and it takes {one} to tell each signer's side"
        elif self.words[1] < two:
            cause = f"it has {self.words[1]} two-handed words by named signers of a known side, and it takes {two}"
        else:
            return
        raise InputError(f"The teacher cannot teach dominance: {cause}. {_REMEDY}")

    def check(self, logits: np.ndarray) -> TeacherCheck:
        """From the trained network's logits for the held-out clips. Raises InputError if too few name the hand used."""
        hand = self.hand[self.held_out]
        found = TeacherCheck(clips=np.count_nonzero(hand), right=np.count_nonzero(logits * hand > MARGIN))
        if found.right < _LEAST_RIGHT * found.clips:
            raise InputError(
                f"The teacher cannot teach dominance: its network names the signing hand in {found.right} "
                f"of {found.clips} held-out one-handed clips, and it takes {_LEAST_RIGHT:.0%}. {_REMEDY}"
            )
        return found
