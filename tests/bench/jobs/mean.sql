SET preserve_insertion_order = false;
COPY (SELECT u, printf('%.3f', sum(bytes)::DOUBLE / count(*)) FROM log GROUP BY u)
TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
