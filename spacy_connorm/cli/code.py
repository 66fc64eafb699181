"""The options that a command gets beside its own: --code, and groups of shared ones."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import ConnormError

Code = Annotated[
    list[Path] | None,
    typer.Option(
        "--code",
        "-c",
        metavar="FILE",
        help="Import this Python file first, to register components.",
    ),
]


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter that is a dataclass stands for an option for each of its fields.

    --code is passed on only if the command has a parameter for it.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def run(**arguments: Any) -> None:
        for path in (arguments["code"] if "code" in own else arguments.pop("code")) or ():
            import_code(path)
        for name, group in groups.items():
            arguments[name] = group(**{f.name: arguments.pop(f.name) for f in fields(group)})
        command(**arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters: dict[str, inspect.Parameter] = {}
    for name, parameter in own.items():
        parameters |= (
            inspect.signature(groups[name]).parameters if name in groups else {name: parameter}
        )
    parameters["code"] = inspect.Parameter("code", keyword, default=None, annotation=Code)
    vars(run)["__signature__"] = inspect.Signature(
        [p.replace(kind=keyword) for p in parameters.values()]
    )
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def import_code(path: Path) -> None:
    """Under the file's own name where that is free, so that a worker process can import it too."""
    path = path.expanduser().resolve()
    if not path.is_file() or path.suffix != ".py":
        raise ConnormError(f"--code takes a Python file, and {path} is none. Check the path.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = path.stem.replace(".", "_")
    other = sys.modules[name].__spec__ if name in sys.modules else find_spec(name)
    if other and other.origin != str(path):
        name = f"connorm_code_{name}"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ModuleNotFoundError as error:
        raise ConnormError(f"{path} needs {error.name}, which is not installed.") from None
