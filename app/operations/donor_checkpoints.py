"""Finished donors in a new study: as an arm's `checkpoints`, or imported in place of the training that it asks for."""

import json
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import select

from signlab.app.operations import donors
from signlab.app.store import Store
from signlab.app.store.tables import Job
from signlab.models.arms import Arm
from signlab.models.audit.training_clips import TrainingClips
from signlab.models.errors import InputError, listing
from signlab.models.measures import NamedCorpus
from signlab.models.transfer.donor_origin import read_header
from signlab.models.transfer.jobs.donor import SavedDonor, TrainDonor
from signlab.models.transfer.planning.plan import CorpusUse, Plan
from signlab.models.transfer.planning.selection import check_unseen
from signlab.models.transfer.planning.selection import select as select_clips
from signlab.models.transfer.spec import StudySpec

_FIXED_BY_TRAINING = ("encoder", "features", "phonology", "loss", "pairs", "invent")


def check(store: Store, spec: StudySpec, sources: Mapping[str, NamedCorpus], plan: Plan) -> None:
    """Refuse checkpoints that are unknown, cannot do what their arm asks, or saw a target. Tell the plan the rest."""
    for arm in filter(spec.checkpoints, spec.arms):
        uses: dict[str | None, CorpusUse] = {}
        targets = [select_clips(spec, sources[name]) for name in spec.targets]
        for donor in spec.checkpoints(arm):
            try:
                found, seen = _checked(store, donor, plan, arm)
            except InputError as error:
                raise InputError(f"arm.{arm}.checkpoints: {error}") from None
            plan.notes += [note for clips in seen for target in targets for note in check_unseen(clips, target)]
            uses |= {use.version: use for use in found.corpora}
        for use, target in zip(plan.targets, targets, strict=True):
            use.signer_disjoint = use.signer_disjoint and target.use.signer_disjoint
        if uses:
            plan.settings[arm].donor = CorpusUse.pool(list(uses.values()))
    trained = select(Job.result).where(Job.id.in_([d.id for d in plan.donors if d.clips]), Job.state == "done")
    with store.read() as db:
        if count := sum(bool(SavedDonor.model_validate(saved).trained_elsewhere) for saved in db.scalars(trained)):
            plan.notes.append(f"{count} of the donors were trained elsewhere, with these settings, and imported.")
    plan.notes = list(dict.fromkeys(plan.notes))


def _checked(store: Store, donor: str, plan: Plan, name: str) -> tuple[donors.DonorSummary, list[TrainingClips]]:
    with store.read() as db:
        if (job := db.get(Job, donor)) is None or job.kind not in donors.KINDS or job.result is None:
            raise InputError(f"there is no imported donor '{donor}'. Import it with: signlab donor import FILE")
        (found,) = donors.summaries(db, [job])
    assert plan.view
    arm, view = plan.settings[name].arm, plan.view
    if found.channels != view.channels:
        raise InputError(f"donor {donor} takes {found.channels} channels. Set channels = {found.channels}.")
    if job.kind != TrainDonor.kind and not found.whole_arm:  # of the official CTR-GCN
        if fixed := [key for key in _FIXED_BY_TRAINING if getattr(arm, key) != getattr(Arm, key)]:
            raise InputError(f"a checkpoint's network and training are settled. Remove {listing(fixed)}.")
        return found, []
    if found.needs_converting:
        raise InputError(f"donor {donor} is stored as signlab 0.1.0 did. Convert it first, on the Donors page.")
    header = read_header(store.files.local(SavedDonor.model_validate(job.result).weights))
    own, asked = header["arm"], json.loads(json.dumps(vars(arm)))
    if other := [f"{key} = {json.dumps(own[key])}" for key in (*_FIXED_BY_TRAINING, "tidy") if asked[key] != own[key]]:
        base = f'base = "{found.arm}", or ' if found.arm == "best" else ""
        raise InputError(f"donor {donor} was trained otherwise. Set {base}{', '.join(other)}.")
    learnt = header["view"]
    if learnt["shoulders"] != view.shoulders:
        raise InputError(
            f"of donor {donor} and this study, only one places clips by the shoulders. Train a donor with this "
            "study's targets: signlab donor train CORPUS --target TARGET"
        )
    if not set(view.nodes) <= set(learnt["nodes"]):
        raise InputError(f"donor {donor} saw fewer nodes. Set nodes = {learnt['nodes']}.")
    if set(view.nodes) != set(learnt["nodes"]):
        plan.notes.append(f"Donor {donor} learnt from nodes that this study masks.")
    if not header["corpora"]:
        plan.notes.append(f"Donor {donor} does not name its corpus, so no leak could be looked for.")
    names = {use.version: use.name for use in found.corpora}
    seen = map(TrainingClips.from_json, header["corpora"])
    return found, [replace(clips, name=names.get(clips.version, clips.name)) for clips in seen]
