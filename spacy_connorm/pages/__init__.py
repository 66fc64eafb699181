"""Self-contained HTML pages. They load nothing, and users' text in them stays text."""

from .evaluation import write_evaluation_page
from .links import limited, write_links_page

__all__ = ["limited", "write_evaluation_page", "write_links_page"]
