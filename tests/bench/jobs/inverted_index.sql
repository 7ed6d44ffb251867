-- The log has no spaces, so its words are its cells. Files go by number until the end.
SET autoinstall_known_extensions = false;
SET preserve_insertion_order = false;
SET VARIABLE paths = (SELECT list(file ORDER BY file) FROM glob(getenv('IN') || '/*'));
SET VARIABLE names = list_transform(getvariable('paths'), lambda path: parse_filename(path));
COPY (
    SELECT word, array_to_string(list_select(getvariable('names'), list_sort(list(file))), ',')
    FROM (
        SELECT DISTINCT unnest([a, b, c, d, e]) AS word, file_index::INTEGER + 1 AS file
        FROM read_csv(getvariable('paths'),
                      delim = '\t', quote = '', escape = '', header = false, auto_detect = false,
                      columns = {'a': 'VARCHAR', 'b': 'VARCHAR', 'c': 'VARCHAR', 'd': 'VARCHAR',
                                 'e': 'VARCHAR'})
    )
    GROUP BY word
) TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
