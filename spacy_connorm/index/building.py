"""Building and saving the index of a terminology's own names. A built-in one's is cached."""

from ..lang import LanguageRules
from ..terminology import Terminology
from ..util.cache import cached_state, code_of, fingerprint
from ..util.progress import progress
from ..util.storage import State, nest, section
from .lexical.combined import CombinedIndex
from .lexical.keys import Keys
from .lexical.name_index import NameIndex
from .lexical.substitutes import Substitutes

Indexes = tuple[NameIndex, Substitutes]

# They are saved once, with the terminology.
_NAMES_IN_INDEX = "keys.texts"


def index_key(terminology: Terminology, rules: LanguageRules) -> tuple[str, str] | None:
    """A built-in terminology's name in the cache, and what its index depends on."""
    if terminology.cache_key is None:
        return None
    name, key = terminology.cache_key
    return name, fingerprint(code_of(__file__), key, rules.name)


def indexes_of(terminology: Terminology, rules: LanguageRules) -> Indexes:
    """The indexes of a terminology's names, from the cache if it is a built-in one."""
    if (built_in := index_key(terminology, rules)) is None:
        return _build(terminology, rules)
    name, key = built_in
    state = cached_state(f"{name}-index", key, lambda: indexes_state(*_build(terminology, rules)))
    return restore_indexes(state, terminology)


def _build(terminology: Terminology, rules: LanguageRules) -> Indexes:
    keys = map(rules.fold, progress(terminology.names, "Indexing", "names"))
    index = NameIndex.build(Keys.of(terminology.names, keys), rules)
    return index, CombinedIndex(terminology, index, None, [], rules).own_substitutes


def indexes_state(index: NameIndex, substitutes: Substitutes) -> State:
    """The indexes as a saved state, without the names themselves."""
    own = {k: v for k, v in index.state().items() if not k.startswith(_NAMES_IN_INDEX)}
    return nest("index", own) | nest("substitutes", substitutes.state())


def restore_indexes(state: State, terminology: Terminology) -> Indexes:
    """Undo `indexes_state`."""
    names = nest(_NAMES_IN_INDEX, terminology.names.state())
    index = NameIndex.restore(section("index", state) | names)
    return index, Substitutes.restore(section("substitutes", state))
