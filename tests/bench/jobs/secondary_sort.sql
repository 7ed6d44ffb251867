-- Pages of the same second stay in input order. Sorting each user's list by one number is over
-- twice as fast as string_agg(url, ' ' ORDER BY t DESC, n).
COPY (
    SELECT u, array_to_string(list_select(list(url), list_grade_up(list(n - (t::BIGINT << 32)))),
                              ' ')
    FROM (SELECT u, t, url, row_number() OVER () AS n FROM log)
    GROUP BY u
) TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
