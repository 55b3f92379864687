"""What a search may try, and that its trials never meet a test signer."""

import re
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from signlab.models.corpus.synthetic import generate
from signlab.models.errors import InputError
from signlab.models.jobs import PlannedJobs
from signlab.models.sweeps.trials import Trial
from signlab.models.transfer.planning.search import attempt, with_winner
from tests.sweeps.plans import CORPORA, planned


def signers_in(made, corpus, keys, side=("support", "test")):
    return {str(s) for key in keys for part in side for s in corpus.signer[getattr(made.episodes[key], part)].ravel()}


def validation_keys(made):
    return [key for part in made.plan.validation for keys in part.episodes for key in keys]


@pytest.mark.parametrize("seed", range(6))
def test_no_validation_signer_is_ever_tested(seed):
    random = np.random.default_rng(seed)
    target = generate(6, int(random.integers(4, 12)), seed=seed + 10)
    target = target.take(np.flatnonzero(random.random(len(target)) < 0.9))
    _, made, _ = planned(corpora={"t": target}, eval_seeds=9, shots=[1], audit={"tracked": 0.3})
    tested = signers_in(made, target, [episode.id for episode in made.plan.episodes], ["test"])
    judging = signers_in(made, target, validation_keys(made))
    assert tested and judging and not tested & judging
    assert judging <= set(made.plan.validation[0].signers)


def test_named_test_signers_stay_the_ones_tested():
    name = str(CORPORA["t"].signer[0])
    _, made, _ = planned(test_signers={"t": [name]})
    assert {signer for episode in made.plan.episodes for signer in episode.test_signers} == {name}
    assert name not in made.plan.validation[0].signers


def test_a_person_tested_in_one_target_judges_in_no_other():
    whole = replace(generate(12, 9, seed=5), language="one")
    first = np.isin(whole.label, np.unique(whole.label)[:6])
    halves = {"t": whole.take(np.flatnonzero(first)), "u": whole.take(np.flatnonzero(~first))}
    names = np.unique(whole.signer).tolist()
    _, made, _ = planned(corpora=halves, targets=["t", "u"], test_signers={"t": names[:2], "u": names[2:4]})
    assert [part.signers for part in made.plan.validation] == [names[4:]] * 2


def test_a_validation_corpus_leaves_the_targets_episodes_as_they_are():
    _, made, _ = planned(validation="v", eval_seeds=3)
    assert [part.corpus.name for part in made.plan.validation] == ["v"]
    assert len({tuple(episode.test_signers) for episode in made.plan.episodes}) == 3
    assert "v" in [use.name for use in made.plan.corpora]


def test_a_copy_of_a_target_cannot_validate():
    renamed = replace(CORPORA["t"], signer=np.char.add("other-", CORPORA["t"].signer), language="other")
    with pytest.raises(InputError, match="validation: without the tested signers, v has too few clips"):
        planned(corpora={"v": renamed}, validation="v")


def test_one_signer_split_by_clip_cannot_validate():
    alone = replace(CORPORA["t"], signer=np.full(len(CORPORA["t"]), "only"))
    with pytest.raises(InputError, match="a search needs signers who are never tested"):
        planned(corpora={"t": alone}, split_by={"t": "clip"})


def test_only_the_winner_is_tested_and_with_fresh_seeds():
    spec, made, search = planned({"training.rate": [0.01, 0.1], "tidy": [[], ["trim"]]}, donor_sizes=[0.5, 1])
    assert {series.arm for series in made.plan.series} == {"standard"}
    points, jobs = made.plan.searches["mine"].sweep.grid(), PlannedJobs("")
    for point in points:
        attempt(spec, made.plan, search, point, 1.0, jobs)
    scored = {key for job in jobs.values() for part in job.params.get("validation", ()) for key in part["episodes"]}
    assert scored == set(validation_keys(made))

    won = with_winner(spec, made.plan, search, [Trial(point, 50.0 + (n == 3)) for n, point in enumerate(points)])
    trained = [job.params for job in won.tasks.values() if job.kind == "donor.train"]
    assert {(job["recipe"]["rate"], *job["arm"]["tidy"]) for job in trained} == {(0.1, "trim")}
    assert sorted(job["seed"] for job in trained) == [0, 0, 1, 1, 2, 2]
    assert {job.params["seed"] for job in jobs.values() if "seed" in job.params}.isdisjoint(range(50))
    assert won.plan.floors("mine") and not won.plan.searching


def test_trials_that_differ_only_after_training_share_a_donor():
    spec, made, search = planned({"match": [[], ["ridge"]], "finetune.rate": [0.01, 0.02]})
    jobs = PlannedJobs("")
    for point in made.plan.searches["mine"].sweep.grid():
        attempt(spec, made.plan, search, point, 1.0, jobs)
    assert [job.kind for job in jobs.values()] == ["sweep.train", *["sweep.score"] * 4]
    assert made.plan.searches["mine"].method == "finetune"


def test_a_range_has_the_type_of_its_setting_however_it_is_written():
    written = 'pairs = { low = 0, high = 1 }\ntraining.epochs = { low = 1.0, high = 4.0 }\n"training.rate" = 0.1'
    space = planned(tomllib.loads(written))[1].plan.searches["mine"].sweep.space
    assert [type(space[name].high) for name in ("pairs", "training.epochs")] == [float, int]
    assert space["training.rate"] == [0.1]


@pytest.mark.parametrize(
    ("search", "keys", "message"),
    [
        ({"rate": [0.1]}, {}, "arm.mine.search: there is no setting 'rate' to search"),
        ({"donor": ["d"]}, {}, "there is no setting 'donor'"),
        ({"training.rate": [0.1, -1]}, {}, "arm.mine.search.training.rate: -1 should be greater than 0"),
        ({"training.rate": []}, {}, "arm.mine.search.training.rate"),
        ({"training.rate": [0.1, 0.1]}, {}, "names a value twice"),
        ({"training.width": {"low": 8, "high": 64}}, {}, "steps of 8"),
        ({"encoder": ["ctrgcn", "os.system"]}, {}, "'os.system' is not known"),
        ({"phonology": [0, 1]}, {}, "needs a table"),
        ({"pairs": {"low": 0, "high": 1}}, {"sampler": "grid"}, "a grid needs a list"),
        ({"finetune.rate": [0.1]}, {"methods": ["prototype"]}, "does not fine-tune"),
        ({"training.epochs": list(range(1, 40)), "training.batch": list(range(2, 40))}, {}, "1,482 settings are too"),
        (None, {"validation": ["t"]}, "t is a target or a donor corpus"),
        (None, {"own": {"checkpoints": ["x"]}}, "fresh donors"),
        (None, {"arms": ["standard"], "arm": {}, "trials": 5}, "trials: this is for a search"),
    ],
)
def test_refusals_name_the_key(search, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        planned(search, **keys)
