-- Each kind of region, in order, as a part of a tree. Other regions have a null label.
-- The parameters name the region of a tree, that of a node, and the mark of a trailing tree.
SELECT CASE WHEN name IN ($1, $2) THEN coalesce(attributes['label'], '') END AS label,
       CASE WHEN name = $2 THEN attributes['text'] END AS text,
       name = $1 AS is_tree,
       attributes[$3] IS NOT NULL AS is_trailing
FROM _store.region_kinds
ORDER BY kind;
