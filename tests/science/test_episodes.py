import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from signlab.models.corpus.splits import Pool, donor_split, matched_subset
from signlab.models.fewshot.episodes import draw_episodes


def ragged(seed, clips=300, words=12, signers=7):
    random = np.random.default_rng(seed)
    label = random.choice(words, clips, p=random.dirichlet(np.ones(words))).astype(str)
    return np.array([f"clip{i}" for i in range(clips)]), label, random.integers(signers, size=clips).astype(str)


def pool_of(ids, label, signer):
    return Pool.of(ids, label, signer, np.ones(len(ids), bool))


@given(st.integers(0, 1000), st.integers(0, 9))
def test_episodes_are_exact_disjoint_and_nested(corpus_seed, eval_seed):
    ids, label, signer = ragged(corpus_seed)
    episodes = draw_episodes(pool_of(ids, label, signer), [1, 3, 5], eval_seed)
    largest = episodes[-1]
    for k, episode in zip([1, 3, 5], episodes, strict=True):
        assert label[episode.support].tolist() == [[word] * k for word in largest.words]
        assert len(np.unique(episode.support)) == episode.support.size
        assert not set(signer[episode.support].flat) & set(signer[episode.test])
        assert label[episode.test].tolist() == [episode.words[i] for i in episode.truth]
        assert set(label[episode.test]) == set(episode.words)
        np.testing.assert_array_equal(episode.support, largest.support[:, :k])
        np.testing.assert_array_equal(episode.test, largest.test)


@given(st.integers(0, 1000))
def test_the_order_of_clips_changes_nothing(seed):
    columns = ragged(seed)
    order = np.random.default_rng(seed).permutation(300)
    (a,), (b,) = (draw_episodes(pool_of(*c), [2], 0) for c in (columns, [column[order] for column in columns]))
    assert order[b.support].tolist() == a.support.tolist()
    assert order[b.test].tolist() == a.test.tolist()


def test_three_seeds_test_each_of_three_signers():
    ids, label, signer = np.arange(60).astype(str), np.tile(list("abcd"), 15), np.repeat(list("xyz"), 20)
    tested = [set(signer[draw_episodes(pool_of(ids, label, signer), [1], seed)[0].test]) for seed in range(3)]
    assert sorted(map(sorted, tested)) == [["x"], ["y"], ["z"]]


def test_a_split_that_keeps_the_words_is_chosen():
    # Only "giver" has enough clips to support, so must never be tested.
    signer = np.array(["giver"] * 50 + ["a"] * 10 + ["b"] * 10)
    pool = pool_of(np.arange(70).astype(str), np.tile(np.arange(10), 7).astype(str), signer)
    assert [len(draw_episodes(pool, [5], seed)[0].words) for seed in range(6)] == [10] * 6


@given(st.integers(0, 1000))
def test_smaller_donors_are_nested_and_keep_every_word(seed):
    ids, label, signer = ragged(seed)
    (small, held), (half, _), (whole, held_too) = (donor_split(pool_of(ids, label, signer), s) for s in (0.1, 0.5, 1))
    assert set(small) < set(half) < set(whole)
    assert set(label[small]) == set(label[whole]) >= set(label[held])
    assert held.tolist() == held_too.tolist()
    assert not set(signer[whole]) & set(signer[held])


@given(st.integers(0, 1000))
def test_the_random_subset_matches_each_words_count(seed):
    pool = pool_of(*ragged(seed))
    like = np.random.default_rng(seed).random(300) < 0.4
    subset = matched_subset(pool, like, seed)
    assert sorted(pool.label[subset]) == sorted(pool.label[like])
    assert (subset != like).any()
