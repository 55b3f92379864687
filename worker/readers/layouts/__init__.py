"""One reader for each way that clips and their words sit on disk.

A reader takes an `Inventory` and gives an `ImportPlan`, or None if the files are not in its layout. Readers find clips
by id, so each corpus reads the same from videos and from landmarks saved under the videos' names.
"""

from collections.abc import Callable

from signlab.worker.readers.inventory import Inventory
from signlab.worker.readers.layouts import (
    asl_citizen,
    asl_signs,
    autsl,
    bdslw60,
    corpus_file,
    folders,
    how2sign,
    include,
    lsa64,
    manifest,
    msasl,
    slovo,
    ssl400,
    wlasl,
)
from signlab.worker.readers.plan import ImportPlan

# The first that recognises the files reads them.
LAYOUTS: dict[str, Callable[[Inventory], ImportPlan | None]] = {
    "npz": corpus_file.read_corpus,
    "ctrgcn": corpus_file.read_ctrgcn,
    "manifest": manifest.read_named,
    "asl-citizen": asl_citizen.read,
    "asl-signs": asl_signs.read,
    "autsl": autsl.read,
    "bdslw60": bdslw60.read,
    "how2sign": how2sign.read,
    "include": include.read,
    "include-keypoints": include.read_keypoints,
    "msasl": msasl.read,
    "slovo": slovo.read,
    "ssl400": ssl400.read,
    "wlasl": wlasl.read,
    "table": manifest.read_any,
    "lsa64": lsa64.read,
    "folders": folders.read,
}
