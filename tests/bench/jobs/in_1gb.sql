SET memory_limit = '1GB';
SET temp_directory = 'duckdb-scratch';
