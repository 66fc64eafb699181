"""The `connorm` command."""

import gc
import logging
import sys

import typer

from ..errors import ConnormError
from .ancestors import ancestors
from .build import add_mentions, build, move, strip
from .calibrate import calibrate
from .code import with_shared_options
from .cohort import cohort
from .convert import convert
from .crossval import crossval
from .diff import diff
from .evaluate import evaluate
from .explain import explain
from .info import info
from .link import link
from .patterns import patterns
from .review import correct, review
from .serve import serve

# The libraries' million objects last as long as the process. Walking them again takes the cycle
# collector a third of a second each time, and makes a forked worker copy their memory.
gc.freeze()

# Tracebacks with local variables would print note text.
app = typer.Typer(
    help="Link clinical and biomedical mentions to the concepts of a terminology.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    *(link, cohort, serve, explain, review, correct, build, convert, evaluate, calibrate, crossval),
    *(info, ancestors, move, diff, add_mentions, strip, patterns),
):
    app.command()(with_shared_options(command))


def main() -> None:
    handler = logging.StreamHandler()
    logger = logging.getLogger("spacy_connorm")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="connorm")
    except (ConnormError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        logger.removeHandler(handler)
