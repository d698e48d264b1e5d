"""A corpus in which a column of ids has types, for an analysis that was asked to count them.

Such a column stays out of the stored lexicon. Here each pair of a stored code and a value of the
column gets a code of its own, in memory.
"""

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Ints
from workbench.store.array_cache import NoCache
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import Attribute, Lexicon


def with_types_of(corpus: StoredCorpus, attribute: str | None) -> StoredCorpus:
    """The corpus, or a copy of it whose lexicon has the attribute."""
    if attribute is None or attribute not in corpus.unlisted:
        return corpus
    return _ListedCorpus(corpus, attribute)


class _ListedCorpus(StoredCorpus):
    def __init__(self, stored: StoredCorpus, attribute: str) -> None:
        vars(self).update(vars(stored))  # the open file, and what was read by position
        column = Attribute.encode(stored.unlisted_between(attribute, 0, stored.size))
        pairs = stored.codes[:-1].astype(np.int64) * len(column.values) + column.ids
        pairs, codes, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        stored_codes, value_ids = np.divmod(pairs, len(column.values))
        self._codes = np.append(codes, len(pairs)).astype(np.int32)
        self._index = None
        self.cache = NoCache()  # its codes are not those of the stored corpus
        self.unlisted = {name: at for name, at in stored.unlisted.items() if name != attribute}
        self.facts = stored.facts | {
            "attributes": [*stored.lexicon.names, attribute],
            "entries": len(pairs),
            "unlisted": self.unlisted,
        }
        self.lexicon = _SplitLexicon(
            self,
            np.append(stored_codes, stored.lexicon.beyond),
            Attribute(attribute, column.values, np.append(value_ids, 0).astype(np.int32)),
        )
        self.lexicon.counts = np.append(counts, 0)


class _SplitLexicon(Lexicon):
    """Each code has the attributes of its stored code, and one value of the added attribute."""

    def __init__(self, corpus: StoredCorpus, stored_codes: Ints, added: Attribute) -> None:
        super().__init__(corpus, corpus.cache)
        self._stored_codes = stored_codes
        self._added = added

    def _column(self, name: str, beyond: int) -> NDArray[np.generic]:
        return super()._column(name, beyond).take(self._stored_codes)

    def _encoded(self, name: str) -> Attribute:
        if name == self._added.name:
            return self._added
        stored = super()._encoded(name)
        return Attribute(name, stored.values, stored.ids.take(self._stored_codes))
