"""How runs get here: from a script, or from TensorBoard's files."""

from typing import Any

from dash import html

from signlab.app.dashboard import components
from signlab.app.store import Store

_SCRIPT = """import signlab

signlab.init(project="my-project", config={"rate": 0.01, "seed": 0})
for step in range(100):
    signlab.log({"loss": 1 / (step + 1)})
signlab.finish()"""
_ELSEWHERE = """signlab token create NAME --log-only    # here
export SIGNLAB_URL=… SIGNLAB_TOKEN=…    # there"""


def how_to_start(store: Store, project: str) -> list[Any]:
    return [
        components.card(
            "Log from your own script",
            html.Pre(_SCRIPT),
            html.P(["A script written for wandb needs only ", html.Code("import signlab as wandb"), "."]),
            components.folded("From another machine", html.Pre(_ELSEWHERE)),
            caption="Its curves show here while it runs.",
        ),
    ]
