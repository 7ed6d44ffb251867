-- Columns that are only passed on stay text, which saves parsing and printing them.
SET autoinstall_known_extensions = false;
SET preserve_insertion_order = false;
CREATE MACRO tsv(name, fields) AS TABLE
FROM read_csv(getenv('IN') || '/' || name, columns = fields,
              delim = '\t', quote = '', escape = '', header = false, auto_detect = false);
CREATE TABLE users AS
FROM tsv('users.tsv', {'u': 'VARCHAR', 'name': 'VARCHAR', 'country': 'VARCHAR'});
-- The planner cannot tell how long a CSV file is. This keeps the hash table on the small side.
SET disabled_optimizers = 'join_order,build_side_probe_side';
COPY (
    FROM tsv('log.tsv', {'u': 'VARCHAR', 't': 'VARCHAR', 'url': 'VARCHAR', 'bytes': 'VARCHAR',
                         'status': 'VARCHAR'})
    JOIN users USING (u)
) TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
