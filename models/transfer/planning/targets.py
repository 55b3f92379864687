"""A target's episodes: on all its clips and, for the audit, on the well-tracked ones and on a random subset."""

from dataclasses import dataclass, field

import numpy as np

from signlab.models.cache_keys import key_of
from signlab.models.corpus.splits import matched_subset
from signlab.models.errors import InputError, listing
from signlab.models.fewshot.episodes import Episode, draw_episodes
from signlab.models.transfer.planning.plan import AuditPlan, CorpusUse, EpisodePlan, Subset
from signlab.models.transfer.planning.selection import Selection
from signlab.models.transfer.spec import StudySpec

MIN_AUDIT_WORDS = 5


@dataclass
class TargetEpisodes:
    """The episodes that were drawn from one target, and what the user should know of them."""

    plans: list[EpisodePlan] = field(default_factory=list)
    episodes: dict[str, Episode] = field(default_factory=dict)
    audit: AuditPlan | None = None
    notes: list[str] = field(default_factory=list)


def draw_target(spec: StudySpec, target: Selection) -> TargetEpisodes:
    """An episode for each k and evaluation seed. Raises InputError if one would have under two words."""
    name, pool, shots, seeds = target.use.name, target.pool, sorted(spec.shots), range(spec.eval_seeds)
    drawn = TargetEpisodes()

    def add(subset: Subset, episodes: list[Episode]) -> None:
        for episode in episodes:
            drawn.episodes[key := episode_key(target.use, episode)] = episode
            named = target.use.split_by != "clip"
            drawn.plans.append(
                EpisodePlan(
                    id=key,
                    target=name,
                    shots=episode.shots,
                    eval_seed=episode.eval_seed,
                    subset=subset,
                    words=len(episode.words),
                    test_clips=len(episode.test),
                    support_signers=np.unique(target.groups[episode.support]).tolist() if named else [],
                    test_signers=np.unique(target.groups[episode.test]).tolist() if named else [],
                )
            )

    whole = [episode for seed in seeds for episode in draw_episodes(pool, shots, seed)]
    if _fewest_words(whole) < 2:
        raise InputError(f"shots: {name} has too few clips a word for k = {shots[-1]}. {_way_out(spec, target)}")
    add("all", whole)
    if left_out := sorted({word for episode in whole for word in set(pool.label.tolist()) - set(episode.words)}):
        drawn.notes.append(
            f"{name}: episodes keep at least {_fewest_words(whole)} of {target.use.words} words. Left out of some, for "
            f"want of {shots[-1]} support clips and a test clip: {listing(left_out)}."
        )
    if spec.audit:
        tracked = target.source.measures.both_tracked[pool.clips] >= spec.audit.tracked
        good, matched = [], []
        for seed in seeds if tracked.any() else ():
            good += draw_episodes(pool.where(tracked), shots, seed)
            matched += draw_episodes(pool.where(matched_subset(pool, tracked, seed)), shots, seed)
        words = _fewest_words(good + matched)
        drawn.audit = AuditPlan(
            target=name,
            tracked=spec.audit.tracked,
            clips=len(tracked),
            tracked_clips=int(tracked.sum()),
            words=words,
            auditable=words >= MIN_AUDIT_WORDS,
        )
        if drawn.audit.auditable:
            add("tracked", good)
            add("random", matched)
    return drawn


def episode_key(corpus: CorpusUse, episode: Episode) -> str:
    """Equal episodes have equal keys, in any study."""
    return key_of(corpus.version, corpus.split_by, episode.eval_seed, episode.support, episode.test)


def _fewest_words(episodes: list[Episode]) -> int:
    return min((len(episode.words) for episode in episodes), default=0)


def _way_out(spec: StudySpec, target: Selection) -> str:
    most = int(np.unique(target.pool.label, return_counts=True)[1].max())
    for k in range(min(max(spec.shots) - 1, most), 0, -1):
        if all(_fewest_words(draw_episodes(target.pool, [k], seed)) >= 2 for seed in range(spec.eval_seeds)):
            return f"The largest k that leaves two words is {k}: lower `shots`."
    return (
        f"No two of its words are on both sides of a split by {target.use.split_by}: add clips, or change `split_by`."
    )
