"""Fetch the direct tracker's models, so that the first import of a video needs no network."""

import argparse
import sys
from pathlib import Path

from signlab.models.errors import InputError
from signlab.worker.tracking import ensure_models


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m signlab.worker.tracking.setup", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="default: SIGNLAB_MODELS_DIR, or a per-user cache")
    try:
        print(f"The tracker's models are in {ensure_models(parser.parse_args().folder)}", file=sys.stderr)
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
