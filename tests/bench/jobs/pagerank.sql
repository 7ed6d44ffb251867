-- The iteration of examples/pagerank.c, on pages that are numbered first.
SET autoinstall_known_extensions = false;
CREATE TABLE links AS
FROM read_csv(getenv('IN'), delim = '\t', quote = '', escape = '',
              header = false, auto_detect = false,
              columns = {'source': 'VARCHAR', 'target': 'VARCHAR'});
CREATE TABLE pages AS
SELECT name, (row_number() OVER ())::INTEGER AS page, sum(outgoing)::DOUBLE AS degree
FROM (SELECT source AS name, 1 AS outgoing FROM links UNION ALL SELECT target, 0 FROM links)
GROUP BY name;
CREATE TABLE edges AS
SELECT s.page AS source, t.page AS target
FROM links JOIN pages s ON s.name = links.source JOIN pages t ON t.name = links.target;
COPY (
    WITH RECURSIVE ranks(round, page, degree, rank, moved) AS (
        SELECT 0, page, degree, 1::DOUBLE, true FROM pages
        UNION ALL
        SELECT round + 1, page, degree, 0.15 + 0.85 * coalesce(received, 0) AS next,
               abs(next - rank) > 1e-6
        FROM ranks LEFT JOIN (
            SELECT target AS page, sum(share) AS received
            FROM edges JOIN (SELECT page AS source, rank / degree AS share FROM ranks)
                USING (source)
            GROUP BY target
        ) USING (page)
        WHERE round < 100 AND (SELECT bool_or(moved) FROM ranks)
    )
    SELECT name, rank FROM ranks JOIN pages USING (page)
    WHERE round = (SELECT max(round) FROM ranks)
    ORDER BY rank DESC
) TO (getenv('OUT')) (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '');
