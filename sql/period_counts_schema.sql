-- Co-occurrence counts by period. Users read the views cooccurrences, words and periods.

-- The commonest word comes first. Its number is its row and its column in the table of counts.
CREATE TABLE _store.words (number INTEGER, word VARCHAR, frequency BIGINT);

CREATE TABLE _store.periods (period INTEGER, last_year INTEGER, tokens BIGINT);

-- Sorted by period, target and context.
CREATE TABLE _store.counts (period INTEGER, target INTEGER, context INTEGER, count INTEGER);

CREATE VIEW words AS SELECT word, frequency FROM _store.words;

CREATE VIEW periods AS FROM _store.periods;

CREATE VIEW cooccurrences AS
SELECT n.period, t.word AS target, c.word AS context, n.count::BIGINT AS count
FROM _store.counts n
JOIN _store.words t ON t.number = n.target
JOIN _store.words c ON c.number = n.context;
