"""A child process that runs one job at a time, kept warm between jobs: loading PyTorch takes seconds."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from typing import Any

from signlab.app.devices import Device
from signlab.app.settings import Settings
from signlab.app.store.leases import Lease

_OUTPUT_BYTES = 8000
# glibc otherwise hands large tensors back to the system, and pays a page fault for every page of the next.
ALLOCATOR = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**30)) | {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"
}


class Slot:
    def __init__(self, settings: Settings, device: Device) -> None:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(settings.threads))
        # Corpora are mapped from temporary files, and /tmp is often held in memory.
        places = {"CUDA_VISIBLE_DEVICES": device.visible, "TMPDIR": str(settings.folder("cache"))}
        self.environment = settings.environment() | threads | ALLOCATOR | places
        self.process: subprocess.Popen[bytes] | None = None
        self.log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 - it lives as long as the slot

    def start(self) -> subprocess.Popen[bytes]:
        if self.process is None or self.process.poll() is not None:
            command = [sys.executable, "-P", "-m", "signlab.worker.child"]
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.log, env=self.environment)
        return self.process

    def send(self, lease: Lease) -> None:
        self.log.truncate(0)
        pipe = self.start().stdin
        assert pipe
        with contextlib.suppress(BrokenPipeError):  # `answer` will say how it died
            os.write(pipe.fileno(), json.dumps(asdict(lease)).encode() + b"\n")

    def answer(self, timeout: float) -> dict[str, Any] | None:
        """The job's outcome, or None while it runs."""
        assert self.process and self.process.stdout
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            return None
        if (line := self.process.stdout.readline()).endswith(b"\n"):
            return json.loads(line)
        if (status := self.process.wait()) == -signal.SIGKILL:
            return {
                "lost": "Its process was killed, most likely for want of memory. A smaller `micro_batch` needs less."
            }
        return {"lost": f"Its process crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})."}

    def output(self) -> str:
        """The end of what the job printed."""
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return self.log.read().decode(errors="replace").replace("\0", "").strip()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
