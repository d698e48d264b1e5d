-- A model file of sentence vectors. {dimensions} stands for their length.

-- One row for each distinct text. Its rowid is its number, and `key` a hash of the text.
-- A vector is scaled so that its largest value is 127 or -127, which cosines do not notice.
CREATE TABLE _store.vectors (key UBIGINT, vector TINYINT[{dimensions}]);

-- One row for each sentence of the corpus, in order. `number` is -1 until it is embedded.
CREATE TABLE _store.sentences (number INTEGER);

CREATE VIEW sentence_vectors AS
SELECT s.rowid AS sentence, v.vector::FLOAT[{dimensions}] AS vector
FROM _store.sentences s
JOIN _store.vectors v ON v.rowid = s.number;
