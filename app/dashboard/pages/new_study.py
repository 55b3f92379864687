"""The form for a new study, or for the clone of one."""

import tomllib
from itertools import product
from typing import Any

import tomli_w
from dash import Input, Output, State, callback, dcc, html, no_update

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Page, Query, current_store, navigate
from signlab.app.links import link
from signlab.app.operations import corpora, studies, transfer
from signlab.app.store import Store
from signlab.app.validation import parse
from signlab.models.arms import ARMS
from signlab.models.errors import InputError
from signlab.models.transfer.report.text import METHODS
from signlab.models.transfer.spec import StudySpec

_FIELDS = ("name", "donor", "targets", "arms", "donor_seeds", "shots", "eval_seeds", "methods", "preset")
_PRESETS = {
    "cpu": "cpu: minutes a donor",
    "paper": "paper: published size, for a GPU",
    "smoke": "smoke: seconds, to try things",
}
_EXAMPLE = 'audit = { tracked = 0.5 }\ndonor_sizes = [0.5, 1.0]\n\n[arm.strict]\nbase = "mirrored"\nthreshold = 1.5'


def form(store: Store, query: Query) -> Any:
    if len(known := corpora.list_corpora(store)) < 2:
        text = "A study needs a donor corpus to learn from, and at least one target corpus to adapt to."
        return components.empty(
            "Import two corpora first", text, components.link_button("Import a corpus", "/corpora", primary=True)
        )
    given = dict(studies.get_study(store, query["clone"]).spec) if "clone" in query else {}
    if given:
        given["name"] = f"{given.get('name', 'Study')[:190]} (copy)"
    values = {name: StudySpec.model_fields[name].default for name in _FIELDS} | {"name": "", "targets": []}
    values |= {name: given.pop(name) for name in _FIELDS if name in given and not isinstance(given[name], dict)}
    values["donor"] = [values["donor"]] if isinstance(values["donor"], str) else values["donor"] or []
    short = {c["name"]: f"{c['name']} (synthetic)" if c["synthetic"] else c["name"] for c in known}
    named = {c["name"]: f"{short[c['name']]}: {c['clips']} clips, {c['words']} words" for c in known}

    def control(kind: Any, name: str, options: dict[Any, str] | None = None, **more: Any) -> Any:
        if options is not None:  # a list keeps the order of options whose values look like numbers
            more["options"] = [{"value": value, "label": label} for value, label in options.items()]
        return kind(id=f"new-{name}", value=values[name], **more)

    shots = {k: str(k) for k in sorted({1, 2, 3, 5, 10, 20, *values["shots"]})}
    fields = [
        components.field(
            "Donor corpus",
            control(dcc.Dropdown, "donor", named, multi=True),
            "The large corpus that encoders learn from. Several are pooled, or compared.",
        ),
        components.field("Targets", control(dcc.Dropdown, "targets", short, multi=True), "The corpora to adapt to."),
        components.field(
            "Arms",
            control(dcc.Dropdown, "arms", {a: a for a in [*ARMS, *values["arms"]]}, multi=True),
            "The conditions to compare. The first is the baseline.",
        ),
        components.field(
            "Donors an arm", control(dcc.Input, "donor_seeds", type="number", min=1), "Three or more measure the noise."
        ),
        components.field("Support clips a word (k)", control(dcc.Dropdown, "shots", shots, multi=True)),
        components.field(
            "Evaluation seeds",
            control(dcc.Input, "eval_seeds", type="number", min=1),
            "Each draws its own test signers.",
        ),
        components.field(
            "Methods", control(dcc.Dropdown, "methods", METHODS, multi=True), "Fine-tuning is most of the cost."
        ),
        components.field("Preset", control(dcc.Dropdown, "preset", _PRESETS, clearable=False)),
    ]
    more = dcc.Textarea(
        id="new-more", value=tomli_w.dumps(given), placeholder=_EXAMPLE, className="code", spellCheck=False
    )
    return [
        components.heading(
            "New study", "Nothing is queued until you start it, and work that exists is never done again."
        ),
        components.card(
            None,
            components.field("Name", control(dcc.Input, "name", placeholder="Does mirroring help?")),
            html.Div(fields, className="fields"),
            dcc.Checklist(id="new-apart", options=[], value=[]),
            dcc.Checklist(id="new-unsigned", options=[], value=[]),
            html.Details(
                [html.Summary("More settings"), components.field("Any other key of a spec, in TOML", more)],
                open=bool(given),
            ),
        ),
        components.card(
            None,
            html.Div(id="new-size"),
            html.Button("Start study", id="new-start", className="button primary", disabled=True),
        ),
    ]


def _stand_in(corpus: dict[str, Any]) -> str:
    return "session" if "session" in corpus["columns"] else "clip"


def _spec(values: list[Any], unsigned: list[str], apart: list[str], more: str | None) -> StudySpec:
    try:
        extra = tomllib.loads(more or "")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"More settings are not valid TOML: {error}.") from None
    spec = {name: value for name, value in zip(_FIELDS, values, strict=True) if value not in (None, "")} | extra
    if not spec["donor"]:  # the arms may name their own
        del spec["donor"]
    if isinstance(own := extra.get("arm"), dict) and "arms" not in extra:  # defining an arm here adds it
        spec["arms"] = [*spec["arms"], *(name for name in own if name not in spec["arms"])]
    used = [name for name in unsigned if name in (*values[_FIELDS.index("donor")], *values[_FIELDS.index("targets")])]
    if used and isinstance(split_by := spec.get("split_by", {}), dict):
        spec["split_by"] = {name: _stand_in(corpora.get_corpus(current_store(), name)) for name in used} | split_by
    pooled = parse(StudySpec, spec)
    return _apart(pooled) if apart and len(pooled.donor or ()) > 1 else pooled


def _apart(pooled: StudySpec) -> StudySpec:
    """With each arm that learns from the study's donor corpora once for each of them."""
    spec, arms, origin = pooled.model_dump(mode="json", exclude_unset=True, exclude={"donor"}), {}, {}
    for name, corpus in product(pooled.arms, pooled.donor or ()):
        own = spec.get("arm", {}).get(name, {"base": name})
        fixed = own.get("donor") or own.get("checkpoints")
        new = name if fixed else f"{name} from {corpus}"
        arms[new], origin[new] = own if fixed else own | {"donor": corpus}, name
    if isinstance(seeds := pooled.donor_seeds, dict):
        spec["donor_seeds"] = {new: seeds[name] for new, name in origin.items() if name in seeds}
    return parse(StudySpec, spec | {"arms": list(arms), "arm": arms})


@callback(Output("new-apart", "options"), Input("new-donor", "value"))
def _offer_apart(donors: list[str]) -> dict[str, str]:
    return {"apart": "Compare these donor corpora: train each arm on each, in place of pooling"} if donors[1:] else {}


@callback(Output("new-unsigned", "options"), Input("new-donor", "value"), Input("new-targets", "value"))
def _unsigned(donors: list[str], targets: list[str]) -> list[dict[str, str]]:
    return [
        {
            "value": c["name"],
            "label": f"{c['name']} names no signers: split it by {_stand_in(c)}, marked as not signer-disjoint",
        }
        for c in corpora.list_corpora(current_store())
        if c["name"] in (*donors, *targets) and not c["signers"]
    ]


def _form(kind: Any) -> dict[str, Any]:
    return {
        "values": [kind(f"new-{name}", "value") for name in _FIELDS],
        "unsigned": kind("new-unsigned", "value"),
        "apart": kind("new-apart", "value"),
        "more": kind("new-more", "value"),
    }


@callback(output=[Output("new-size", "children"), Output("new-start", "disabled")], inputs=_form(Input))
def _size(values: list[Any], unsigned: list[str], apart: list[str], more: str | None) -> tuple[Any, bool]:
    if not values[_FIELDS.index("targets")]:
        return html.P("Choose a donor corpus and a target to see how large the study is.", className="muted"), True
    try:
        size = transfer.check(current_store(), _spec(values, unsigned, apart, more))
    except InputError as error:
        return components.notice(str(error), "error"), True
    others = f" Floors and checks add {size.all_cells - size.cells} cells." if size.all_cells > size.cells else ""
    detail = f"{size.new_donors} of the donors must be trained; {size.new_jobs} of {size.jobs} jobs are new.{others}"
    notes = [components.notice(note, "warning") for note in size.notes]
    return [html.H2(f"{size.donors} donors and {size.cells} cells"), html.P(detail, className="muted"), *notes], False


@callback(
    output=Output("new-size", "children", allow_duplicate=True),
    inputs={"_clicks": Input("new-start", "n_clicks"), **_form(State)},
    running=[(Output("new-start", "disabled"), True, False)],
    prevent_initial_call=True,
)
def _start(_clicks: int, values: list[Any], unsigned: list[str], apart: list[str], more: str | None) -> Any:
    try:
        navigate(link("studies", transfer.submit(current_store(), _spec(values, unsigned, apart, more)).id))
    except InputError as error:
        return components.notice(str(error), "error")
    return no_update


PAGES = [Page("/studies/new", form)]
