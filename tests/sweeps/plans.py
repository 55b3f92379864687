"""Plans of studies with a search, on synthetic corpora."""

from signlab.app.validation import parse
from signlab.models.cache_keys import key_of
from signlab.models.corpus.synthetic import generate
from signlab.models.measures import NamedCorpus, measure
from signlab.models.transfer.jobs.sweep import SearchArm
from signlab.models.transfer.planning.study import plan_study
from signlab.models.transfer.spec import StudySpec

CORPORA = {"d": generate(6, 6, seed=1), "t": generate(6, 9, seed=2), "v": generate(6, 6, seed=3)}
SPEC = {"donor": "d", "targets": ["t"], "arms": ["standard", "mine"], "shots": [1, 2], "preset": "smoke"}


def planned(search=None, corpora=(), own=(), **keys):
    """The spec, its plan, and the parameters of its search."""
    mine = {"search": search or {"training.rate": [0.01, 0.1]}, **dict(own)}
    spec = parse(StudySpec, SPEC | {"arm": {"mine": mine}} | keys)
    sources = {name: NamedCorpus(name, key_of(c.xy), c, measure(c)) for name, c in (CORPORA | dict(corpora)).items()}
    made = plan_study(spec, sources, 8e9)
    return spec, made, next(SearchArm(**job.params) for job in made.tasks.values() if job.kind == SearchArm.kind)
