import base64
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..io.outputs import writing_text


def write_page(path: Path, pieces: Iterable[str]) -> None:
    with writing_text(path) as file:
        file.writelines(pieces)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{100 * share:.1f}%"
    environment.filters["count"] = "{:,}".format
    return environment


def render(template: str, script: str = "filter.js", **values: Any) -> Iterator[str]:
    code = files(__package__).joinpath(f"templates/{script}").read_text("utf-8")
    # The page's policy lets this script run, and no other.
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = _environment().get_template(template)
    return page.generate(script=Markup(code), script_digest=digest, **values)
