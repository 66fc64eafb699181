"""HPO's names, each changed in one of the ways in which mentions differ from names."""

import random

import numpy as np

from spacy_connorm.lang import ENGLISH
from spacy_connorm.matching.candidates import Hidden
from spacy_connorm.mentions import Mention
from spacy_connorm.terminology import NameKind


class AlteredNames:
    """Each method returns a mention's text, what it may not see, and its gold; or None."""

    def __init__(self, dictionary):
        self.dictionary = dictionary
        self.terminology = terminology = dictionary.terminology
        self.rng = random.Random(0)
        modifiers = [c.name for c in terminology.values() if "Clinical modifier" in c.types]
        self.modifiers = [name for name in modifiers if " " not in name]
        # People name general concepts more often than their share of the names.
        children = np.diff(terminology.concept_children.offsets)[terminology.name_concepts]
        self.cumulative_weights = np.cumsum(np.sqrt(1 + children)).tolist()
        self.shares = {
            self.misspelt: 0.25,
            self.modified: 0.2,
            self.shortened: 0.15,
            self.coordinated: 0.25,
            self.unlisted: 0.15,
        }

    def __iter__(self):
        while True:
            [kind] = self.rng.choices(list(self.shares), list(self.shares.values()))
            example = None
            while example is None:
                concepts = self.terminology.name_concepts
                [row] = self.rng.choices(concepts, cum_weights=self.cumulative_weights)
                example = kind(self.rng.choice(self.dictionary.names_of((int(row),))))
            yield example

    def misspelt(self, name):
        text = name.text
        if inside := [i for i in range(1, len(text) - 4) if text[i - 1 : i + 4].isalpha()]:
            i = self.rng.choice(inside)
            typo = self.rng.choice(["", text[i] * 2, self.rng.choice("aeiou")])
            return text[:i] + typo + text[i + 1 :], Hidden(), name.answer
        return None

    def modified(self, name):
        return self._unless_a_name(f"{self.rng.choice(self.modifiers)} {name.text.lower()}", name)

    def shortened(self, name):
        """Without the word that the most names have."""
        words = name.text.split()
        if len(words) < 3 or name.kind > NameKind.SYNONYM:
            return None
        word_table = self.dictionary.word_table
        del words[word_table.weights[word_table.ids([word.lower() for word in words])].argmin()]
        text = " ".join(words)
        # Where the rest still names a parent, that is the answer: the text claims no more.
        return self._unless_a_name(
            text, name._replace(answer=self._named_parent(text, name) or name.answer)
        )

    def coordinated(self, name):
        """With a sibling whose name starts or ends alike, and those words said once."""
        ours = name.text.lower().split()
        for parent in self.terminology.concept_parents[name.answer[0]]:
            sibling = int(self.rng.choice(self.terminology.concept_children[parent]))
            theirs = self.terminology.preferred_name(sibling).lower().split()
            if sibling == name.answer[0] or min(len(ours), len(theirs)) < 2:
                continue
            conjunction = self.rng.choice(["and", "or", "and/or"])
            if ours[1:] == theirs[1:]:
                words = [ours[0], conjunction, *theirs]
            elif ours[:-1] == theirs[:-1]:
                words = [*ours, conjunction, theirs[-1]]
            else:
                continue
            both = name._replace(answer=tuple(sorted([*name.answer, sibling])))
            hidden = Hidden(keys=frozenset([name.key] * (self.rng.random() < 0.3)))
            example = self._unless_a_name(" ".join(words), both)
            return example and (example[0], hidden, example[2])
        return None

    def unlisted(self, name):
        """The concept is gone. A parent whose name the mention holds is right, or else nothing."""
        gone = frozenset(self.terminology.below(name.answer[0]))
        return name.text, Hidden(concepts=gone), self._named_parent(name.text, name)

    def _named_parent(self, text, name):
        words = set(ENGLISH.content_stems(ENGLISH.fold(text)))
        for parent in self.terminology.just_above(name.answer[0]):
            if any(
                words >= set(ENGLISH.content_stems(n.key))
                for n in self.dictionary.names_of((parent,))
            ):
                return (parent,)
        return ()

    def _unless_a_name(self, text, name):
        is_name = self.dictionary.equal_to(Mention.of(text).key)
        return None if is_name else (text, Hidden(), name.answer)
