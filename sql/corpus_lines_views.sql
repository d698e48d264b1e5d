-- In a corpus of concordance lines, the size of a text is not known.
CREATE OR REPLACE VIEW documents AS
SELECT * EXCLUDE (number, cpos) REPLACE (CAST(NULL AS BIGINT) AS size) FROM _store.documents;
