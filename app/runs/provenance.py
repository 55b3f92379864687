"""What made a run: its command, commit, packages and device. Of the environment's variables it records none."""

import os
import platform
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from signlab.app import devices
from signlab.app.runs.forks import delaying_forks
from signlab.app.runs.redaction import redacted, redacted_command
from signlab.app.runs.values import plain

_ASKING = delaying_forks()
_INSTALLED = re.compile(r"([^-]+)-([^-]+)(-py[\d.]+)?\.(dist|egg)-info")


def invocation() -> dict[str, Any]:
    """What is known at once."""
    command = shlex.join(redacted_command([Path(sys.executable).name, *sys.orig_argv[1:]]))
    found = {"command": command, "python": platform.python_version(), "host": platform.node()}
    with suppress(OSError):
        found["folder"] = redacted(str(Path.cwd()))
    return plain(found)


def surroundings() -> dict[str, Any]:
    """What takes a moment to find."""
    with _ASKING:
        found = {"git": _git(), "device": _device(os.environ.get("CUDA_VISIBLE_DEVICES"))}
        return plain(found | {"packages": _packages(), "platform": platform.platform()})


def script() -> Path | None:
    file = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def _git() -> dict[str, Any] | None:
    """Of the script's repository, or else the working folder's. `dirty` is whether a tracked file was changed."""

    def ask(folder: Path, *words: str) -> list[str]:
        with suppress(OSError, subprocess.SubprocessError):
            command = ["git", "--no-optional-locks", "-C", str(folder), *words]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True)
            return done.stdout.decode(errors="replace").splitlines()
        return []

    own = [file.parent] if (file := script()) and "site-packages" not in file.parts else []
    for folder in (*own, Path()):
        if status := ask(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no"):
            about = dict(line[2:].split(" ", 1) for line in status if line.startswith("# "))
            remote = ask(folder, "config", "--get", "remote.origin.url")
            return {
                "commit": None if about["branch.oid"] == "(initial)" else about["branch.oid"],
                "branch": about["branch.head"],
                "dirty": len(about) < len(status),
                "remote": redacted(remote[0]) if remote else None,
            }
    return None


@cache
def _packages() -> dict[str, str]:
    """From the names of their folders: parsing each one's metadata would take the script's interpreter 100s of ms."""
    found = {}
    for folder in reversed(sys.path):
        for path in Path(folder).glob("*-info"):
            if match := _INSTALLED.fullmatch(path.name):
                found[match[1].lower().replace("_", "-")] = match[2]
    return dict(sorted(found.items()))


@cache
def _device(visible: str | None) -> str:
    """The GPUs that the script may use, or else the CPU. Asking PyTorch would start CUDA, which forks cannot bear."""
    if cards := devices.gpus():
        return ", ".join(card.name for card in cards)
    model = platform.machine()
    with suppress(OSError, TypeError):
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]  # type: ignore[index]
    return f"CPU ({model}, {os.cpu_count()} cores)"
