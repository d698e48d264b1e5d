-- Each kind of region, in order, as a part of a tree. Other regions have a null label.
SELECT CASE WHEN name IN ($tree, $node) THEN coalesce(attributes['label'], '') END AS label,
       CASE WHEN name = $node THEN attributes['text'] END AS text,
       name = $tree AS is_tree,
       attributes[$trailing] IS NOT NULL AS is_trailing
FROM _store.region_kinds
ORDER BY kind;
