SET preserve_insertion_order = false;
COPY (SELECT DISTINCT line FROM lines)
TO (getenv('OUT')) (FORMAT csv, HEADER false, QUOTE '', ESCAPE '');
