-- The input as one column. The datasets never hold the delimiter; an empty line reads as NULL.
SET autoinstall_known_extensions = false;
CREATE VIEW lines AS
FROM read_csv(getenv('IN'), columns = {'line': 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
              header = false, auto_detect = false);
