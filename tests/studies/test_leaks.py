"""Copies, clips without a hand, and clips that a donor has seen."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signlab.models.audit.training_clips import TrainingClips
from signlab.models.audit.usable import usable_clips
from signlab.models.corpus.synthetic import generate
from signlab.models.errors import InputError
from signlab.models.measures import NamedCorpus, measure
from signlab.models.npz import read_npz
from tests.shared import DATA, needs_shared
from tests.studies.test_planning import DONOR, TARGET, planned

TAKES = generate(3, 4, repeats=4, seed=3)


def with_copies(corpus, clips, mirrored=False, **changes):
    """The copies come first, and so do their ids."""
    both = corpus.take(np.concatenate([clips, np.arange(len(corpus))]))
    is_copy = np.arange(len(both)) < len(clips)
    changes["clip_id"] = np.char.add("0 copy of ", both.clip_id)
    both = replace(both, **{name: np.where(is_copy, new, getattr(both, name)) for name, new in changes.items()})
    return both.mirrored(is_copy & mirrored)


def episodes(corpus, **spec):
    drawn = planned(target_corpus=corpus, shots=[1], **spec).episodes.values()
    return [(corpus.clip_id[episode.support].tolist(), corpus.clip_id[episode.test].tolist()) for episode in drawn]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("changes", [{}, {"signer": "anna"}, {"signer": ""}, {"label": "other"}])
def test_copies_change_no_episode(mirrored, changes):
    copied = with_copies(TARGET, np.flatnonzero(TARGET.signer == "signer03"), mirrored, **changes)
    assert episodes(copied) == episodes(TARGET)
    assert episodes(copied, split_by={"t": "clip"}) == episodes(TARGET, split_by={"t": "clip"})


def test_a_study_says_what_it_left_out_of_the_donor_corpus_and_a_target():
    donor = with_copies(DONOR, np.arange(2), label="other")
    target = with_copies(TARGET, np.flatnonzero(TARGET.signer == "signer03"), signer="anna")
    target.xy[target.offsets[-2] :] = np.nan
    target.xy[target.offsets[-3] : target.offsets[-2], 7:] = np.nan
    whole = planned(donor, target, shots=[1])
    notes = " ".join(whole.plan.notes)
    for said in ("d: 2 of 50 clips are copies", "2 of those copies have another word", "t: 2 of 60 clips show no hand"):
        assert said in notes
    assert "t: 6 of 60 clips are copies" in notes and "(anna = signer03)" in notes
    assert (whole.plan.donor.clips, whole.plan.targets[0].clips) == (48, 52)
    assert max(max(episode.support.max(), episode.test.max()) for episode in whole.episodes.values()) < 58


def test_a_person_under_two_names_is_never_on_both_sides():
    own = np.flatnonzero(TAKES.signer == "signer01")
    split = replace(TAKES, signer=np.where(np.isin(np.arange(48), own[::4]), "anna", TAKES.signer))
    corpus = with_copies(split, own[1::4], signer="anna")  # `anna` has one take of her own, and a copy of another
    for spec in ({"eval_seeds": 9}, {"test_signers": {"t": ["anna"]}}):
        for support, test in episodes(corpus, **spec):
            assert not ("signer01" in str(support) and "signer01" in str(test))


def test_one_misfiled_copy_does_not_join_two_signers():
    corpus = with_copies(TAKES, np.array([0]), signer="signer02")
    assert usable_clips(corpus, measure(corpus)).signer.tolist() == corpus.signer.tolist()


def test_one_person_under_two_names_cannot_be_split():
    alone = TAKES.take(np.flatnonzero(TAKES.signer == "signer01"))
    with pytest.raises(InputError, match=r"only one signer.*anna = signer01"):
        planned(target_corpus=with_copies(alone, np.arange(12), signer="anna"))


COPIED = with_copies(TAKES.take(np.arange(16)), np.arange(0, 16, 3), signer="anna", label="other")


@given(st.permutations(range(len(COPIED))))
def test_the_order_of_the_clips_decides_nothing(order):
    def kept(corpus):
        found = usable_clips(corpus, measure(corpus))
        return sorted(zip(corpus.clip_id[found.clips], found.signer[found.clips], strict=True)), found.notes

    assert kept(COPIED.take(np.array(order))) == kept(COPIED)


def test_a_mirrored_copy_of_the_donor_corpus_is_refused():
    mirrored = replace(DONOR, clip_id=np.arange(48).astype(str)).mirrored(np.ones(48, bool))
    with pytest.raises(InputError, match="the same landmarks"):
        planned(target_corpus=mirrored)


def shared_ids(ours, theirs, languages=("ase", "ase"), trained=slice(None)):
    """Of two corpora with the same words and signers, and other landmarks, whose ids follow these patterns."""

    def corpus(pattern, language, shift):
        clips = enumerate(zip(TARGET.label, TARGET.signer, strict=True))
        ids = [pattern.format(n=n, take=n % 9, video=7069 + 31 * n, word=word, who=who) for n, (word, who) in clips]
        return replace(TARGET, xy=TARGET.xy + shift, clip_id=np.array(ids), language=language, synthetic=False)

    donor, target = corpus(ours, languages[0], 0), corpus(theirs, languages[1], 0.01)
    seen = TrainingClips.of(NamedCorpus("d", "", donor, measure(donor)), np.arange(54)[trained], np.arange(0))
    return int(seen.overlap(target, measure(target).fingerprint).clips.sum())


@pytest.mark.parametrize("ids", ["{n}", "train/{n}", "{word}/{take:03}", "{word}/{word}_{take}.mp4", "video_{n}"])
def test_ids_that_only_count_are_no_evidence(ids):
    assert shared_ids(ids, ids) == shared_ids(ids, ids, trained=slice(50, None)) == 0


def test_ids_that_name_a_video_are_evidence():
    assert shared_ids("{video:05}", "videos/{word}/{video:05}.mp4", ("ase", "")) == 54
    assert shared_ids("{video:05}", "{video:05}", ("ase", "bfi")) == 0
    assert shared_ids("{who}/{word}/1", "{who}/{word}/1") == 54
    assert shared_ids("{who}/{word}/1", "{who}/{word}/1", ("", "")) == 0


def test_files_without_ids_are_not_refused_and_common_signers_are_marked():
    donor, target = (replace(c, clip_id=np.arange(len(c)).astype(str), language="ase") for c in (DONOR, TARGET))
    plan = planned(donor, target, shots=[1]).plan
    assert "have 8 signers' names in common" in " ".join(plan.notes) and not plan.targets[0].signer_disjoint
    plan = planned(donor, replace(target, signer=np.char.add("x", target.signer)), shots=[1]).plan
    assert "could not be checked" in " ".join(plan.notes) and plan.targets[0].signer_disjoint


@needs_shared
def test_real_corpora():
    libras, hands, holistic = (
        read_npz(DATA / f"corpora/{n}.npz") for n in ("libras11", "wlasl-hands", "wlasl-holistic")
    )
    copied = with_copies(libras, np.flatnonzero(libras.signer == libras.signer[0]), signer="again")
    assert episodes(copied) == episodes(libras)
    with pytest.raises(InputError, match="the same clip ids"):
        planned(hands, holistic)
