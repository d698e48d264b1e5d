"""Tokens of a corpus as a language model reads them: each in its own sentence."""

import numpy as np

from workbench.core.arrays import Floats, Ints, region_of
from workbench.core.files import user_path
from workbench.engine.context import Context
from workbench.neural.files import ModelFiles, model_files
from workbench.neural.transformer import MAX_PIECES, Place, load_transformer
from workbench.query.concordance import running_text, widened
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus


def named_model(context: Context, name: str) -> ModelFiles:
    """The model with this hub name or folder. Its weights can change, so a note names them."""
    files = model_files(name, trusted=context.trusted)
    if user_path(name).is_dir():
        context.inputs[f"weights:{name}"] = files.fingerprint
    context.note(f"Language model: {name} (fingerprint {files.fingerprint}).")
    return files


def places_at(corpus: StoredCorpus, positions: Ints, reach: int = MAX_PIECES) -> list[Place]:
    """Each token with up to `reach` tokens of its sentence on each side, spaced as written."""
    edges = corpus.sentence_edges
    sentences = region_of(edges, positions)
    starts = np.maximum(edges[sentences], positions - reach)
    stops = np.minimum(edges[sentences + 1], positions + 1 + reach)
    # A part of a word such as Italian nel cannot be shown alone, so the whole word stands for it.
    written = widened(Hits(corpus, positions, positions))
    words = running_text(corpus, written.start, written.end + 1)
    heads, wholes = (running_text(corpus, starts, ends) for ends in (written.end + 1, stops))
    return [
        Place(head.removesuffix(word), word, whole.removeprefix(head))
        for head, word, whole in zip(heads, words, wholes, strict=True)
    ]


def token_vectors(
    context: Context, corpus: StoredCorpus, positions: Ints, model: str, *, masked: bool = False
) -> Floats:
    """One contextual vector for each position, from the model's last layer.

    With `masked` the model does not see the token itself. Comparing different words calls for
    that, since otherwise their vectors differ whatever their contexts are.
    """
    transformer = load_transformer(named_model(context, model), predicting=False)
    return transformer.vectors(places_at(corpus, positions), masked)
