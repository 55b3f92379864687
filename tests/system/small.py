"""A study that takes seconds."""

from signlab.models.corpus.synthetic import generate, phonology_table
from tests.service import add_corpus

SPEC = {
    "name": "small",
    "donor": "small-donor",
    "targets": ["small-target"],
    "donor_seeds": 2,
    "shots": [1, 2],
    "eval_seeds": 2,
    "preset": "smoke",
    "finetune": {"epochs": 2},
}
BARE = SPEC | {"methods": ["prototype"], "occlusion": False, "mechanism": False, "floors": False}
WHOLE = SPEC | {"audit": {"tracked": 0.5}, "donor_sizes": [0.5, 1], "phonology": phonology_table(6, 11)}


def add_corpora(store):
    add_corpus(store, "small-donor", generate(6, 6, seed=11))
    add_corpus(store, "small-target", generate(10, 7, seed=12))


def finished(service, spec):
    """The report of this spec, run to its end."""
    add_corpora(service.store)
    study = service.post("studies", json=spec)["id"]
    service.wait(f"studies/{study}")
    return service.get(f"studies/{study}/report")
