-- DuckDB goes somewhat over its own limit.
SET memory_limit = '700MB';
SET temp_directory = 'duckdb-scratch';
