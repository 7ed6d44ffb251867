-- The other columns break ties as the bytes of the whole row do.
COPY (FROM log ORDER BY bytes DESC, u, t, url, status LIMIT 100)
TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
