-- A corpus file. The schema _store holds the data; users read the views in corpus_views.sql.
-- _store.lexicon (code, opens, count, space_after, one column an attribute) and
-- _store.documents (number, cpos, document, year, size, one column a field) depend on the corpus.

-- One row a token, in corpus order: its rowid is its cpos.
CREATE TABLE _store.tokens (
    code INTEGER,      -- its entry in the lexicon
    head INTEGER,      -- the head's cpos less its own; 0 for a root or an unparsed token
    sentence INTEGER,
    document INTEGER
);
