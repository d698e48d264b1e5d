-- A target's strongest contexts. Parameters: its number, the least frequency, the number of rows.
SELECT c.context, n.weight::DOUBLE AS weight, n.count::BIGINT AS count, c.frequency
FROM _store.counts n
JOIN _store.contexts c ON c.number = n.context
WHERE n.target = ? AND c.frequency >= ? AND c.dimension IS NOT NULL AND n.weight > 0
ORDER BY n.weight DESC, c.number
LIMIT ?;
