"""Build a pipeline's wheel, and beside it the plugin's wheel, which it requires."""

import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import typer

ROOT = Path(__file__).parent.parent
PLUGIN_FILES = ["setup.cfg", "pyproject.toml", "README.md", "LICENSE", "NOTICE"]


def run(*arguments):
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True)


def build_wheel(source, output):
    run("build", "--wheel", "--no-isolation", "--outdir", output, source)


def main(pipeline: Path, output: Path, name: str, version: str):
    if not (pipeline / "config.cfg").is_file():
        sys.exit(f"Error: {pipeline} is not a pipeline. Run the train workflow first.")
    if not find_spec("build"):
        sys.exit('Error: this needs the build package. Install it with: pip install -e ".[dev]"')
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        options = ["--name", name, "--version", version, "--build", "none"]
        run("spacy", "package", pipeline, work, *options)
        [package] = work.iterdir()
        build_wheel(package, work / "wheels")
        # Built from a copy, so that no stale build folder in the checkout gets into the wheel.
        shutil.copytree(ROOT / "spacy_connorm", work / "plugin" / "spacy_connorm")
        for file in PLUGIN_FILES:
            shutil.copy(ROOT / file, work / "plugin")
        build_wheel(work / "plugin", work / "wheels")
        shutil.copytree(work / "wheels", output, dirs_exist_ok=True)
    print(f"The wheels are in {output}")


if __name__ == "__main__":
    typer.run(main)
