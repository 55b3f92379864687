"""The process in which jobs run. It reads a lease a line, answers an outcome a line, and dies with its worker."""

import errno
import importlib
import json
import os
import platform
import queue
import re
import shutil
import sys
import threading
import traceback
from importlib.metadata import version
from typing import Any

from sqlalchemy.exc import OperationalError

from signlab.app.settings import Settings
from signlab.app.store import Store
from signlab.app.store.files import DamagedFileError
from signlab.app.store.leases import Lease
from signlab.models.errors import InputError
from signlab.worker.job import LeaseLost, RunningJob, Waiting


def outcome(store: Store, lease: Lease) -> dict[str, Any]:
    try:
        return {"result": _run(RunningJob(store, lease)) | {"environment": _environment(store.settings)}}
    except (Waiting, LeaseLost):
        return {"waiting": True}
    except InputError as error:
        return {"error": str(error)}
    except OperationalError as error:
        return {"lost": f"The database failed: {error.orig}."}
    except Exception as error:
        traceback.print_exc()
        return {"error": _cause(error, store.settings)}


def _run(job: RunningJob) -> dict[str, Any]:
    module, _, function = job.kind.rpartition(".")
    try:
        result = getattr(importlib.import_module(f"signlab.worker.jobs.{module}"), function)(job).stored()
    except DamagedFileError as error:
        if job.remake(error.name):
            raise Waiting from error
        raise
    json.dumps(result, allow_nan=False)  # what the database could not store fails here, with its cause
    return result


def _cause(error: Exception, settings: Settings) -> str:
    # PyTorch and NumPy report a full disk as a failed write, with no error number.
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or shutil.disk_usage(settings.home).free < 2**20:
        return f"The disk is full. Free some space, as `signlab reclaim` does, and retry. ({error})"
    if isinstance(error, MemoryError) or re.search(r"out of memory|allocate memory|bad_alloc", str(error), re.I):
        return f"The job ran out of memory. Retry with more, or set a smaller `micro_batch`. ({error})"
    return f"{type(error).__name__}: {error}"


def _environment(settings: Settings) -> dict[str, Any]:
    """What, besides a job's parameters, decides its numbers."""
    used: dict[str, str] = {n: sys.modules[n].__version__ for n in ("numpy", "torch") if n in sys.modules}
    if torch := sys.modules.get("torch"):
        cpu = f"{platform.machine()} CPU ({torch.backends.cpu.get_cpu_capability()})"
        used["device"] = torch.cuda.get_device_name() if torch.cuda.is_available() else cpu
    return {"signlab": version("signlab"), "python": platform.python_version(), "threads": settings.threads, **used}


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a library prints goes to the job's log
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # or a GPU would round the convolutions of a job in float32
    leases: queue.SimpleQueue[Lease] = queue.SimpleQueue()

    def listen() -> None:
        for line in requests:
            leases.put(Lease(**json.loads(line)))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    store = Store(Settings())
    while True:
        answer = outcome(store, leases.get())
        sys.stdout.flush()
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main()
