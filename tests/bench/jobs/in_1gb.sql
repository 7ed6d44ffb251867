-- DuckDB goes well over its own limit.
SET memory_limit = '500MB';
SET temp_directory = 'duckdb-scratch';
