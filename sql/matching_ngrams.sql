-- The rows of one file of Google Books whose n-gram matches a regular expression.
SELECT ngram, year, count, volumes
FROM google_ngrams($file)
WHERE regexp_full_match(ngram, $pattern) AND year >= $first_year
LIMIT $most
