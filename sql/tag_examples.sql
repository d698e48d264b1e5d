-- Each tag of a corpus, with its word class, its frequency and its commonest words.
WITH words AS (
    SELECT pos, upos, word, sum(count) AS tokens
    FROM _store.lexicon
    WHERE coalesce(pos, upos) IS NOT NULL
    GROUP BY ALL
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY pos, upos ORDER BY tokens DESC, word) AS rank
    FROM words
)
SELECT pos, upos, sum(tokens)::BIGINT AS tokens,
       string_agg(word, ' ' ORDER BY rank) FILTER (rank <= 5) AS examples
FROM ranked
GROUP BY pos, upos
ORDER BY 3 DESC, pos, upos
