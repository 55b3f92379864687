"""What this machine can train on, found without loading PyTorch."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:  # a script that logs a run has no time to load it
    from signlab.app.settings import Settings

_SLOT_MEMORY = 2 * 2**30
_MAX_SLOTS = 8


@dataclass(frozen=True)
class Device:
    queue: str
    name: str
    slots: int
    memory: float  # bytes a slot
    visible: str = ""  # its CUDA_VISIBLE_DEVICES


def cpu(settings: "Settings") -> Device:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = psutil.virtual_memory().total
    slots = max(1, min(cores // settings.threads, memory // _SLOT_MEMORY, _MAX_SLOTS))
    slots = slots if settings.slots is None else settings.slots
    return Device("cpu", "CPU", slots, memory / max(slots, 1))


def gpus() -> list[Device]:
    """The NVIDIA cards that CUDA_VISIBLE_DEVICES allows."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    cards = [line.split(", ", 3) for line in answer.stdout.splitlines()] if answer.returncode == 0 else []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [
        # A card that shares the machine's memory reports none of its own.
        Device("gpu", name, 1, int(mebibytes) * 2**20 if mebibytes.isdigit() else psutil.virtual_memory().total, uuid)
        for index, uuid, mebibytes, name in cards
        if allowed is None or {index, uuid} & set(allowed.split(","))
    ]


def local_devices(settings: "Settings") -> list[Device]:
    return [device for device in (cpu(settings), *gpus()) if device.slots and settings.slots != 0]
