-- Each of these is the number of tokens, if the corpus file is whole.
SELECT (SELECT count(*) FROM _store.tokens) AS tokens,
       (SELECT CAST(sum(size) AS BIGINT) FROM _store.documents) AS in_documents,
       (SELECT CAST(sum(l.count) AS BIGINT)
        FROM _store.lexicon l
        JOIN (SELECT code, count(*) AS count FROM _store.tokens GROUP BY code) t USING (code, count)
       ) AS in_lexicon;
