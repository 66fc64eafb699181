"""spaCy's tokenizer in linear time.

It takes quadratic time on a run of characters without a space, such as a ruled line or minified
JSON, so such a run is cut into pieces first.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from spacy import registry
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex

TOKENIZER = "spacy_connorm.Tokenizer.v1"
_LONG_RUN = re.compile(r"(?<!\S)\S{101,}")
# Between two words if there is such a place, so that no mention is cut.
_PIECE = re.compile(r"\S{50,100}(?<=\W)(?=\w)|\S{100}(?=\S)")


def has_long_run(text: str) -> bool:
    return _LONG_RUN.search(text) is not None


def in_pieces(tokenize: Callable[[str], Doc], text: str) -> Doc:
    cuts = [0]
    for run in _LONG_RUN.finditer(text):
        position = run.start()
        while run.end() - position > 100 and (piece := _PIECE.match(text, position)):
            cuts.append(position := piece.end())
    if len(cuts) == 1:
        return tokenize(text)
    docs = [tokenize(text[start:end]) for start, end in pairwise([*cuts, len(text)])]
    # Without SENT_START, since a piece starts no sentence.
    return Doc.from_docs(docs, ensure_whitespace=False, attrs=["ORTH", "NORM", "SPACY"])


class LinearTokenizer(Tokenizer):
    """spaCy's tokenizer, given long runs in pieces."""

    def __call__(self, text: str) -> Doc:
        return in_pieces(super().__call__, text)


def use_linear_tokenizer(nlp: Language) -> None:
    """Put it in the place of spaCy's own tokenizer, whose rules it takes over. Others stay."""
    usual: Any = nlp.tokenizer
    if type(usual) is Tokenizer:
        # What pickle would build it from. `to_bytes` takes only patterns, and no functions.
        arguments: Any = usual.__reduce__()[1]
        nlp.tokenizer = LinearTokenizer(*arguments, faster_heuristics=usual.faster_heuristics)


@registry.tokenizers(TOKENIZER)
def make_tokenizer() -> Callable[[Language], Tokenizer]:
    """The language's own tokenizer, which first cuts runs of over 100 characters."""
    return _for_language


def _for_language(nlp: Language) -> Tokenizer:
    rules = nlp.Defaults
    return LinearTokenizer(
        nlp.vocab,
        rules=rules.tokenizer_exceptions,
        prefix_search=compile_prefix_regex(rules.prefixes).search if rules.prefixes else None,
        suffix_search=compile_suffix_regex(rules.suffixes).search if rules.suffixes else None,
        infix_finditer=compile_infix_regex(rules.infixes).finditer if rules.infixes else None,
        token_match=rules.token_match,
        url_match=rules.url_match,
    )
