"""Sources to import, and a way to run their jobs in the test's own process."""

from sqlalchemy import select

from signlab.app.operations import imports, jobs
from signlab.app.store import leases
from signlab.app.store.tables import Job
from signlab.models.corpus.pose_file import pose_bytes
from signlab.models.corpus.synthetic import generate
from signlab.worker.child import outcome

CORPUS = generate(words=4, signers=4)


def pose_files(clips):
    """`signer_<n>/<word>/take.pose` for these clips of `CORPUS`."""
    signers = sorted(set(CORPUS.signer))
    return {
        f"signer_{signers.index(CORPUS.signer[clip])}/{CORPUS.label[clip]}/take.pose": pose_bytes(CORPUS.take([clip]))
        for clip in clips
    }


def run_next(store):
    """Run the first job that is ready. False if there is none."""
    with store.write() as db:
        queued = db.scalars(select(Job.id).where(Job.state == "queued").order_by(Job.position)).all()
        lease = next(filter(None, (leases.claim(db, job, "test", 600) for job in queued)), None)
    if lease is None:
        return False
    answer = outcome(store, lease)
    with store.write() as db:
        if "result" in answer:
            lease.finish(db, answer["result"])
        elif "error" in answer:
            lease.fail(db, answer["error"])
        else:
            lease.give_back(db)
    return True


def finish(store, job):
    while run_next(store):
        pass
    return jobs.get_job(store, job.id)


def start(store, path, name="mine", **options):
    store.settings.import_roots = [path]
    return imports.start_import(store, imports.ImportRequest(name=name, path=str(path), **options))


def imported(store, path, name="mine", **options):
    return finish(store, start(store, path, name, **options))
