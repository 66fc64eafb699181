"""Self-contained HTML pages. They load nothing, and users' text in them stays text."""

from .evaluation import write_evaluation_page
from .links import limited, links_page
from .rendering import write_page

__all__ = ["limited", "links_page", "write_evaluation_page", "write_page"]
