-- Vectors that are not reduced are mostly zeros, so they are only written out when asked for.
-- {dimensions} stands for their length.
CREATE VIEW vectors AS
SELECT word, flatten(list_prepend(
    list_resize([]::FLOAT[], places[1], 0),
    list_transform(weights, lambda weight, i:
        list_resize([weight], coalesce(places[i + 1], {dimensions}) - places[i], 0))
))::FLOAT[{dimensions}] AS vector
FROM (
    SELECT w.word, list(c.dimension ORDER BY c.dimension) AS places,
           list(n.weight ORDER BY c.dimension) AS weights
    FROM _store.counts n
    JOIN _store.words w ON w.number = n.target
    JOIN _store.contexts c ON c.number = n.context
    WHERE w.has_vector AND c.dimension IS NOT NULL
    GROUP BY w.word
);
