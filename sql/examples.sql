-- Example queries, which the SQL console offers. CORPUS stands for the corpus in hand.

-- Tokens in corpus order
FROM CORPUS.tokens;

-- Documents and tokens by decade
FROM period_sizes('CORPUS', 10);

-- The commonest words
SELECT word, count(*) AS tokens FROM CORPUS.tokens GROUP BY word ORDER BY tokens DESC, word LIMIT 100;

-- A rate by decade, ready for periodize --series
SELECT period_of(year, 10) AS year, per_million(count(*) FILTER (word = 'shall'), count(*)) AS value
FROM CORPUS.tokens
WHERE year IS NOT NULL
GROUP BY 1
ORDER BY 1;

-- Mean sentence length by decade
SELECT period_of(year, 10) AS year, avg(size) AS value
FROM CORPUS.sentences
WHERE year IS NOT NULL
GROUP BY 1
ORDER BY 1;

-- The objects of a verb
SELECT lemma, count(*) AS tokens
FROM dependencies('CORPUS')
WHERE head_lemma = 'make' AND dep IN ('dobj', 'obj')
GROUP BY lemma
ORDER BY tokens DESC, lemma;

-- The first use of each word in -ize, as hits
SELECT arg_min(cpos, (year, cpos)) AS cpos, word, min(year) AS year
FROM CORPUS.tokens
WHERE word LIKE '%ize' AND year IS NOT NULL
GROUP BY word
ORDER BY year, word;
