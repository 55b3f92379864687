"""Keeping secrets out of a run. A secret is known by its name, by its shape, or by its being in the environment."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    r"""(secret|passw(or)?d|passphrase|credentials?|authorization|cookie|webhook(_url)?|(^|_)(pass|auth|dsn|pat)
    |(^|api|access|secret|private|account|auth|license|wandb|openai|hf|aws|comet|ssh|encryption|signing)_?key(_id)?
    |(?<!pad_)(?<!bos_)(?<!eos_)(?<!sos_)(?<!unk_)(?<!sep_)(?<!cls_)(?<!mask_)(?<!blank_)(?<!start_)(?<!end_)token)$""",
    re.VERBOSE,
)
_SECRET_VARIABLE = re.compile(r"TOKEN(?!IZER)|SECRET|PASSW|CREDENTIAL|KEY(?![A-Z])")
_SHAPES = re.compile(
    r"""(?<=://)[^/\s]+(?=@)  # a URL's user and password
    |(?<=Bearer\ )\S+
    |\b(hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-)(?=[\w-]*[A-Z])[\w-]{20,}|\bAKIA[0-9A-Z]{16}""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]+)(=|["']: ?)(?=("[^"]*"|'[^']*'|[^\s&,;}]+))""")
_SHORTEST = 8  # a shorter value, such as "true", would be found in innocent text


def redacted(value: Any, name: str = "") -> Any:
    """Plain JSON without its secrets. Reading the environment is slow, so hand in many values at once."""
    return _redacted(value, name, _environments_secrets())


def _redacted(value: Any, name: str, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, key, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, name, secrets) for item in value]
    if not isinstance(value, str) or not value:
        return value
    if _is_secret(name):
        return HIDDEN
    for secret in secrets:
        value = value.replace(secret, HIDDEN)
    for found in reversed([found for found in _ASSIGNMENT.finditer(value) if _is_secret(found[1])]):
        value = value[: found.start(3)] + HIDDEN + value[found.end(3) :]
    return _SHAPES.sub(HIDDEN, value)


def redacted_command(words: Sequence[str]) -> list[str]:
    def shown(before: str, word: str) -> str:
        name, equals, _ = word.partition("=")
        if before.startswith("-") and "=" not in before and _is_secret(before) and not word.startswith("--"):
            return HIDDEN
        return f"{name}={HIDDEN}" if equals and re.fullmatch(r"[\w.+-]+", name) and _is_secret(name) else redacted(word)

    return list(map(shown, ["", *words], words))


@lru_cache(1024)
def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"[\W_]+", "_", name).strip("_").lower()))


def _environments_secrets() -> list[str]:
    """The longest first, since one may hold another."""
    named = (value for name, value in os.environ.copy().items() if _SECRET_VARIABLE.search(name) or _is_secret(name))
    return sorted((value for value in named if len(value) >= _SHORTEST), key=len, reverse=True)
