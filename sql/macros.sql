-- Macros for users' SQL. Each is created when a query names it. docs/sql.md lists them.

-- period_of(1857, 10) = 1850: the first year of the period of that width.
CREATE TEMP MACRO period_of(year, width) AS CAST(floor(year / width) * width AS INTEGER);

-- per_million(5, 2000000) = 2.5
CREATE TEMP MACRO per_million(hits, size) AS 1e6 * hits / nullif(size, 0);

-- log_dice(f_ab, f_a, f_b) = 14 + log2(2 f_ab / (f_a + f_b))
CREATE TEMP MACRO log_dice(f_ab, f_a, f_b) AS 14 + log2(2 * f_ab / (f_a + f_b));

-- FROM period_sizes('sotu', 10): period, documents and size, for the dated documents.
CREATE TEMP MACRO period_sizes(corpus, width) AS TABLE
SELECT CAST(floor(year / width) * width AS INTEGER) AS period,
       count(*) AS documents,
       CASE WHEN count(size) > 0 THEN CAST(sum(size) AS BIGINT)
            ELSE error('This corpus holds only lines. Its sizes are in the table NAME.sizes.')
       END AS size
FROM query_table('"' || corpus || '".documents')
WHERE year IS NOT NULL
GROUP BY ALL
ORDER BY period;

-- FROM dependencies('sotu'): one row for each token that has a head, with that head beside it.
CREATE TEMP MACRO dependencies(corpus) AS TABLE
SELECT t.cpos, t.document, t.year, t.word, t.lemma, t.upos, t.dep,
       t.head, h.word AS head_word, h.lemma AS head_lemma, h.upos AS head_upos
FROM query_table('"' || corpus || '".tokens') t
JOIN query_table('"' || corpus || '".tokens') h ON h.cpos = t.head;

-- FROM sentence_texts('sotu'): sentence, document, year and text, with the original spacing.
CREATE TEMP MACRO sentence_texts(corpus) AS TABLE
SELECT sentence, document, year,
       rtrim(string_agg(word || if(space_after, ' ', ''), '' ORDER BY cpos)) AS text
FROM query_table('"' || corpus || '".tokens')
GROUP BY ALL
ORDER BY sentence;

-- FROM google_ngrams('1-00000-of-00024.gz'): ngram, year, count and volumes. A file of 2012 has one
-- year on a line, and a file of 2020 has all years, each as year,count,volumes.
CREATE TEMP MACRO google_ngrams(files) AS TABLE
SELECT ngram, CAST(numbers[1] AS INTEGER) AS year, CAST(numbers[2] AS BIGINT) AS count,
       CAST(numbers[3] AS BIGINT) AS volumes
FROM (
    SELECT ngram,
           string_split(unnest(if(contains(years, ','), string_split(years, chr(9)),
                                  [replace(years, chr(9), ',')])), ',') AS numbers
    FROM (
        SELECT split_part(line, chr(9), 1) AS ngram,
               substr(line, length(split_part(line, chr(9), 1)) + 2) AS years
        FROM read_csv(files, columns = {'line': 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
                      header = false, auto_detect = false, strict_mode = false)
    )
);

-- FROM google_totals('totalcounts-1'): year, size, pages and volumes.
CREATE TEMP MACRO google_totals(file) AS TABLE
SELECT CAST(numbers[1] AS INTEGER) AS year, CAST(numbers[2] AS BIGINT) AS size,
       CAST(numbers[3] AS BIGINT) AS pages, CAST(numbers[4] AS BIGINT) AS volumes
FROM (
    SELECT string_split(unnest(regexp_extract_all(content, '\d+,\d+,\d+,\d+')), ',') AS numbers
    FROM read_text(file)
);
