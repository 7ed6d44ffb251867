COPY (FROM lines ORDER BY line NULLS FIRST)
TO (getenv('OUT')) (FORMAT csv, HEADER false, QUOTE '', ESCAPE '');
