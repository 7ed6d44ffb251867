SET preserve_insertion_order = false;
COPY (SELECT u, sum(bytes) FROM log GROUP BY u)
TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
