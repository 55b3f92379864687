"""A first study to look at, on synthetic sign languages."""

from sqlalchemy import select

from signlab.app.operations import studies, transfer
from signlab.app.store import Store, corpora
from signlab.app.store.tables import CorpusName
from signlab.models.corpus.synthetic import generate, phonology_table
from signlab.models.transfer.spec import StudySpec

# name: words, signers, seed
CORPORA = {"synthetic-donor": (26, 12, 0), "synthetic-north": (8, 8, 1), "synthetic-south": (8, 8, 2)}


def demo_spec() -> StudySpec:
    donor, *targets = CORPORA
    words, _, seed = CORPORA[donor]
    return StudySpec.model_validate(
        {
            "name": "Demo: does mirroring help?",
            "donor": donor,
            "targets": targets,
            "arms": ["standard", "mirrored"],
            "donor_seeds": 3,
            "shots": [1, 2],
            "eval_seeds": 4,
            "preset": "smoke",
            "training": {"epochs": 10, "batch": 16},
            "phonology": phonology_table(words, seed),  # so that a clone can add the arm "phonology"
        }
    )


def queue_demo(store: Store) -> studies.StudyDetail | None:
    """None if the home is not empty."""
    with store.read() as db:
        if db.scalar(select(CorpusName.name).limit(1)) or studies.count_studies(store):
            return None
    versions = {
        name: corpora.write_version(store, generate(words, signers, seed=seed))
        for name, (words, signers, seed) in CORPORA.items()
    }
    with store.write() as db:
        for name, version in versions.items():
            corpora.name_version(db, name, version, {"skipped": []})
    return transfer.submit(store, demo_spec())
