"""The folder `rerun/` of a transfer study's export: all that a colleague needs to run it again, but the corpora."""

import json
import zipfile
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import tomli_w
from sqlalchemy import select

from signlab.app.errors import ForbiddenError
from signlab.app.operations import corpora, donor_files, reports, studies
from signlab.app.store import Store
from signlab.app.store.tables import Job, StudyJob
from signlab.app.viewer import only_study
from signlab.models.transfer.jobs.donor import ImportDonor, SavedDonor
from signlab.models.transfer.planning.plan import Plan
from signlab.models.transfer.spec import Schedule, StudySpec, TrainingSpec

_FACTS = ("name", "version", "language", "synthetic", "clips", "words", "signers")


def add_rerun(store: Store, study: studies.StudyDetail, archive: zipfile.ZipFile, with_donors: bool) -> None:
    if with_donors and only_study():
        raise ForbiddenError("This token shows one study only. A donor's file lists the clips that it learnt from.")
    plan, spec = reports.plan_of(store, study.id), StudySpec.model_validate(study.spec)
    with store.read() as db:
        jobs = db.execute(select(Job.params, Job.result).join(StudyJob).where(StudyJob.study == study.id)).all()
        done = db.scalars(select(Job).where(Job.id.in_({d.id for d in plan.donors}), Job.state == "done")).all()
    ids = {job.id: _add_donor(store, job, archive) for job in done} if with_donors else {}
    for arm in filter(spec.checkpoints, spec.arms):
        plan.settings[arm].donor = None  # a checkpoint's corpus is not needed
    used = plan.corpora
    resolved = _resolved(spec, plan)
    resolved["versions"] = {use.name: use.version for use in used}
    trained = [SavedDonor.model_validate(job.result) for job in done if job.kind != ImportDonor.kind]
    if precision := plan.settings[plan.arms[0]].training.precision or next((one.precision for one in trained), None):
        resolved["precision"] = precision
    for own in (own for own in resolved["arm"].values() if "checkpoints" in own):
        own["checkpoints"] = [ids.get(donor, donor) for donor in own["checkpoints"]]
    environments = {json.dumps(result["environment"], sort_keys=True) for _, result in jobs if result}
    needs = {
        "exported_by": version("signlab"),
        "corpora": [{k: corpora.get_corpus(store, use.name, use.version)[k] for k in _FACTS} for use in used],
        "packages": {name: v for params, _ in jobs for name, v in params.get("packages", {}).items()},
        "environments": [found for found in map(json.loads, sorted(environments)) if "torch" in found],
        "donors": sorted(ids.values()),
        "checkpoints": [donor for arm in spec.arms for donor in spec.checkpoints(arm) if donor not in ids],
        "arms": {arm: settings.model_dump(mode="json") for arm, settings in plan.settings.items()},
    }
    template = (files("signlab.app.export") / "rerun.md").read_text("utf-8")
    readme = jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        name=study.name, joined=list(plan.joined), **needs
    )
    archive.writestr("rerun/README.md", readme)
    archive.writestr("rerun/spec.toml", tomli_w.dumps(resolved))
    archive.writestr("rerun/needs.json", json.dumps(needs, indent=1))


def _resolved(spec: StudySpec, plan: Plan) -> dict[str, Any]:
    """With every default written out. A built-in arm has no table, so only what all of those share can be said."""
    whole = spec.model_dump(mode="json", exclude_none=True)
    stages = {"training": TrainingSpec.model_fields, "finetune": Schedule.model_fields}
    searches = any(own.get("search") for own in whole["arm"].values())  # written values would narrow them
    for stage, keys in () if searches else stages.items():
        recipes = {arm: asdict(getattr(settings, stage)) for arm, settings in plan.settings.items()}
        values = {arm: {key: recipe[key] for key in keys if key != "members"} for arm, recipe in recipes.items()}
        if built_in := [own for arm, own in values.items() if arm not in spec.arm]:
            whole[stage] |= {key: v for key, v in built_in[0].items() if all(own[key] == v for own in built_in)}
        for arm in spec.arm:
            whole["arm"][arm][stage] |= values[arm]
    return whole | ({"memory": plan.memory} if plan.memory else {})


def _add_donor(store: Store, job: Job, archive: zipfile.ZipFile) -> str:
    """Returns the id that the donor will have when it is imported."""
    if job.kind == ImportDonor.kind:  # its id is the hash of the file that it came as
        given = store.files.local(ImportDonor.model_validate(job.params).file)
        archive.write(given, f"rerun/donors/{job.id}{given.suffix}")
        return job.id
    with store.files.scratch() as path:
        training = donor_files.export(store, job.id, path).training
        assert training
        archive.write(path, f"rerun/donors/{training.key()}{donor_files.SUFFIX}")
    return training.key()
