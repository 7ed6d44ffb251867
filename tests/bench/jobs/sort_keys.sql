-- The last three columns break ties as the bytes of the whole row do.
COPY (FROM log ORDER BY bytes DESC, u, t, url, status)
TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
