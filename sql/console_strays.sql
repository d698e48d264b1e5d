-- What a user's statements made that notes.duckdb does not store.
SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'notes' AND schema_name <> 'main'
UNION ALL
SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory'
UNION ALL
SELECT sequence_name FROM duckdb_sequences() WHERE database_name = 'notes'
UNION ALL
SELECT function_name FROM duckdb_functions() WHERE database_name = 'notes';
