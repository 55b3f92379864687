"""A first study to look at, on synthetic sign languages."""

import numpy as np
from sqlalchemy import select

from signlab.app.operations import studies, transfer
from signlab.app.store import Store, corpora
from signlab.app.store.tables import CorpusName
from signlab.models.corpus import Corpus
from signlab.models.corpus.synthetic import generate, phonology_table
from signlab.models.transfer.spec import StudySpec

# name: words, signers, seed
CORPORA = {"synthetic-donor": (30, 16, 0), "synthetic-north": (8, 8, 1), "synthetic-south": (8, 8, 2)}
_LEFT_HANDED = 0.5
_HELD_OUT_A_SIDE = 4  # signers; with fewer, an occlusion map has too few clips to be resolved


def demo_spec(donor_corpus: Corpus) -> StudySpec:
    donor, *targets = CORPORA
    words, _, seed = CORPORA[donor]
    sides = (np.unique(donor_corpus.signer[donor_corpus.columns["handedness"] == side]) for side in ("left", "right"))
    return StudySpec.model_validate(
        {
            "name": "Demo: does mirroring help?",
            "donor": donor,
            "targets": targets,
            "test_signers": {donor: [signer for signers in sides for signer in signers[:_HELD_OUT_A_SIDE].tolist()]},
            "arms": ["standard", "mirrored"],
            "donor_seeds": 3,
            "shots": [1, 2],
            "eval_seeds": 3,
            "preset": "cpu",
            "training": {"width": 16, "epochs": 8, "batch": 16},
            "finetune": {"epochs": 10, "batch": 8, "rate": 0.01},
            "phonology": phonology_table(words, seed),  # so that a clone can add the arm "phonology"
        }
    )


def queue_demo(store: Store) -> studies.StudyDetail | None:
    """None if the home is not empty."""
    with store.read() as db:
        if db.scalar(select(CorpusName.name).limit(1)) or studies.count_studies(store):
            return None
    made = {name: generate(words, signers, 1, _LEFT_HANDED, seed) for name, (words, signers, seed) in CORPORA.items()}
    versions = {name: corpora.write_version(store, corpus) for name, corpus in made.items()}
    with store.write() as db:
        for name, version in versions.items():
            corpora.name_version(db, name, version, {"skipped": []})
    return transfer.submit(store, demo_spec(made["synthetic-donor"]))
