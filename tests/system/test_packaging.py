"""What the web image has, which is the base install alone, is enough for all of `app`."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import grimp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
IMPORT_ALL = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))  # as if they were not installed
import signlab, signlab.app
for module in pkgutil.walk_packages(signlab.app.__path__, "signlab.app."):
    importlib.import_module(module.name)
signlab.init, signlab.connect, signlab.compare
"""


def worker_modules():
    names = {canonicalize_name(Requirement(line).name) for line in PROJECT["optional-dependencies"]["worker"]}
    return {
        top for top, owners in metadata.packages_distributions().items() if names & set(map(canonicalize_name, owners))
    }


def test_the_web_process_imports_without_the_worker_extra():
    subprocess.run([sys.executable, "-c", IMPORT_ALL, *worker_modules()], check=True)


def test_no_function_of_the_web_process_imports_it_later():
    graph = grimp.build_graph("signlab", include_external_packages=True, cache_dir=None)
    graph.remove_import(importer="signlab.models.topics.encoders", imported="huggingface_hub")  # only a job resolves
    graph.remove_import(importer="signlab.models.corpus.pose_file", imported="pose_format")  # the export says so
    absent = worker_modules() & graph.modules
    assert "torch" in absent
    assert [top for top in absent if graph.chain_exists("signlab.app", top, as_packages=True)] == []
