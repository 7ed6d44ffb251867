-- The web log as a table.
SET autoinstall_known_extensions = false;
CREATE VIEW log AS
FROM read_csv(getenv('IN'), delim = '\t', quote = '', escape = '',
              header = false, auto_detect = false,
              columns = {'u': 'VARCHAR', 't': 'INTEGER', 'url': 'VARCHAR', 'bytes': 'INTEGER',
                         'status': 'SMALLINT'});
