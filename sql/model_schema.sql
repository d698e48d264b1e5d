-- A model of word vectors. Users read the views: cooccurrences, vectors and words.

-- The targets, commonest first. A word's number is its row in the table of counts.
CREATE TABLE _store.words (
    number INTEGER, word VARCHAR, form VARCHAR, tag VARCHAR, upos VARCHAR, frequency BIGINT,
    has_vector BOOLEAN
);

-- `dimension` is a context's place in vectors that are not reduced; NULL if it has none.
CREATE TABLE _store.contexts (number INTEGER, context VARCHAR, frequency BIGINT, dimension INTEGER);

-- Sorted by target and context.
CREATE TABLE _store.counts (target INTEGER, context INTEGER, count INTEGER, weight FLOAT);

CREATE VIEW words AS
SELECT word, form, tag, frequency, has_vector FROM _store.words;

CREATE VIEW cooccurrences AS
SELECT w.word AS target, c.context, n.count::BIGINT AS count, n.weight
FROM _store.counts n
JOIN _store.words w ON w.number = n.target
JOIN _store.contexts c ON c.number = n.context;
