"""The English lexicon, on which the rules of this folder are built."""

from ..lexicon import Lexicon, table_rows

LEXICON = Lexicon(table_rows(__package__, "lexicon.tsv"))
