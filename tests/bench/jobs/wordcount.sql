-- Replacing and then splitting at one character avoids a regular expression.
SET preserve_insertion_order = false;
COPY (
    SELECT word, count(*)
    FROM (
        SELECT unnest(string_split(replace(replace(line, chr(9), ' '), chr(12), ' '), ' ')) AS word
        FROM lines
    )
    WHERE word <> ''
    GROUP BY word
) TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
