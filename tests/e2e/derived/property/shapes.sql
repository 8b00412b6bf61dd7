-- # Filter and projection
-- plain
SELECT * FROM b
-- filtered
SELECT k, upper(g) AS g, v * w AS product FROM b WHERE k > 0 OR g IS NULL ORDER BY 1
-- constant
SELECT 1 AS one FROM b

-- # Groups
-- aggregates
SELECT k, count(*) AS n, count(g) AS named, sum(v) AS v, sum(w) AS w, sum(id) AS ids, sum(id::bigint) AS big,
       avg(v) AS mean_v, avg(w) AS mean_w, avg(id) AS mean_id
FROM b GROUP BY k
-- extremes
SELECT k, g, min(v) AS low, max(v) AS high, max(id) - min(id) AS span, trim_scale(max(w)) AS w FROM b GROUP BY k, g
-- filters
SELECT g, count(*) FILTER (WHERE k = 1) AS n, sum(v) FILTER (WHERE id > 4) AS v, avg(w) FILTER (WHERE k > 0) AS w,
       min(id) FILTER (WHERE v > 0) AS first, count(DISTINCT k) FILTER (WHERE v IS NOT NULL) AS ks
FROM a GROUP BY g
-- distinct_counts
SELECT k, count(DISTINCT g) AS gs, count(DISTINCT w) AS ws, sum(DISTINCT v) AS vs, avg(DISTINCT id) AS ids,
       count(DISTINCT (g, v)) AS pairs, count((g, v)) AS all_pairs
FROM b GROUP BY k
-- kept_groups
SELECT g FROM b GROUP BY g HAVING count(*) > 1 AND max(v) > 0
-- keys_left_out
SELECT count(*) AS n FROM b GROUP BY k, w
-- whole
SELECT count(*) AS n, sum(w) AS w, avg(v) AS v, min(g) AS low, max(k) AS high, count(DISTINCT k) AS ks FROM d
-- whole_having
SELECT sum(k) AS k FROM d WHERE v IS NOT NULL HAVING count(*) < 2
-- by_expression
SELECT k % 2 + 1 AS parity, coalesce(g, '-') AS label, sum(v + id) / count(*) AS mean FROM a GROUP BY k % 2, 2
-- by_spelling
SELECT trim_scale(w) AS w, count(*) AS n, sum(v) AS v FROM b GROUP BY w
-- by_primary_key
SELECT a.id, a.g, a.w, count(b.k) AS n FROM a LEFT JOIN b ON b.k = a.k GROUP BY a.id
-- groups_of_groups
SELECT n, count(*) AS groups, max(top) AS top FROM (SELECT count(*) AS n, max(v) AS top FROM b GROUP BY k) s GROUP BY n

-- # Inner joins
-- three_tables
SELECT a.id, b.g, c.w FROM a JOIN b ON b.k = a.k JOIN c ON c.id = b.id AND c.v IS NOT NULL
-- comma
SELECT a.id, b.w, a.w AS same FROM a, b WHERE a.w = b.w
-- crossed
SELECT c.k, d.g FROM c CROSS JOIN d
-- self_join
SELECT x.id, y.g, z.v FROM b x JOIN b y ON x.k = y.k AND x.id < y.id JOIN b z ON z.id = y.id
-- using_join
SELECT k, g, a.v, b.id FROM a JOIN b USING (k, g)
-- natural_join
SELECT * FROM (SELECT k, g FROM a) x NATURAL JOIN (SELECT k, v FROM d) y
-- unequal
SELECT a.id, d.k FROM a JOIN d ON a.v < d.v OR a.g IS NOT DISTINCT FROM d.g
-- grouped_join
SELECT c.g, count(*) AS n, sum(b.w) AS w, min(b.v) AS low FROM b JOIN c ON c.id = b.k GROUP BY c.g

-- # Left joins
-- left_using
SELECT k, b.g, d.w FROM b LEFT JOIN d USING (k)
-- left_chain
SELECT a.id, b.g, c.v FROM a LEFT JOIN b ON b.id = a.id LEFT JOIN c ON c.id = b.k LEFT JOIN d ON d.k = coalesce(c.k, 1)
-- left_then_inner
SELECT a.id, d.v, c.g FROM a LEFT JOIN d ON d.k = a.k JOIN c ON c.id = coalesce(d.id, a.id)
-- left_nested
SELECT a.id, b.v, c.g FROM a LEFT JOIN (b JOIN c ON c.id = b.id) ON b.k = a.k
-- left_in_left
SELECT a.id, b.v, d.g FROM a LEFT JOIN (b LEFT JOIN d ON d.k = b.k) ON b.id = a.id AND d.v IS NULL
-- left_self
SELECT x.id, y.g FROM b x LEFT JOIN b y ON y.id = x.k
-- unmatched
SELECT b.* FROM b LEFT JOIN a ON a.id = b.id WHERE a.id IS NULL
-- left_conditions
SELECT a.id, b.id AS other FROM a LEFT JOIN b ON a.k = b.k AND a.v > 0 AND b.g <> 'x' AND b.id >= a.id
-- left_unequal
SELECT c.id, d.k, e.g FROM c LEFT JOIN d ON d.v > c.v LEFT JOIN (SELECT g FROM d WHERE k = 1) e ON true
-- left_coalesce
SELECT a.id, s.* FROM a LEFT JOIN (SELECT k, coalesce(g, 'none') AS g, 1 AS found, v IS NULL AS lacks FROM d) s USING (k)
-- grouped_left
SELECT c.g, count(*) AS n, count(d.id) AS matched, sum(d.v) AS v, max(d.g) AS top FROM c LEFT JOIN d USING (k) GROUP BY 1
-- left_to_groups
SELECT a.id, coalesce(s.n, 0) AS n, s.w FROM a LEFT JOIN (SELECT k, count(*) AS n, sum(w) AS w FROM b GROUP BY k) s USING (k)
-- share_of_whole
SELECT a.id, a.k - s.top AS below, s.n FROM a, (SELECT max(k) AS top, count(*) AS n FROM d) s

-- # Latest rows
-- ranked
SELECT * FROM (SELECT k, g, v, row_number() OVER (PARTITION BY k ORDER BY v DESC, g) AS n FROM b) s WHERE n = 1
-- ranked_then_filtered
WITH s AS (SELECT a.*, row_number() OVER w AS n FROM a WHERE id > 1 WINDOW w AS (PARTITION BY k, g ORDER BY id DESC))
SELECT id, w FROM s WHERE v > 0 AND 1 = n
-- ranked_in_on
SELECT c.id, s.g, s.n FROM c
LEFT JOIN (SELECT k, g, row_number() OVER (PARTITION BY k ORDER BY v NULLS FIRST, g DESC) AS n FROM b) s
    ON s.k = c.k AND s.n = 1
-- first_of_all
SELECT id, g FROM (SELECT id, g, row_number() OVER (ORDER BY v DESC NULLS LAST, id) AS n FROM a) s WHERE n = 1
-- ranked_groups
SELECT k, g, total FROM (
    SELECT k, g, sum(id) AS total, row_number() OVER (PARTITION BY k ORDER BY count(*) DESC, g) AS n FROM b GROUP BY k, g
) s WHERE n = 1
-- distinct_on
SELECT DISTINCT ON (g) g, id, w FROM a ORDER BY g, v DESC, id
-- distinct_on_join
SELECT DISTINCT ON (a.k % 2, b.w) a.id, b.v FROM a LEFT JOIN b ON b.k = a.k ORDER BY b.w, a.k % 2 DESC, b.v, 1 DESC
-- grouped_latest
SELECT g, count(*) AS n FROM (SELECT DISTINCT ON (k) g FROM b ORDER BY k, id DESC, g) s GROUP BY g

-- # DISTINCT and UNION ALL
-- distinct_rows
SELECT DISTINCT k, g FROM b
-- distinct_groups
SELECT DISTINCT count(*) AS n FROM b JOIN a USING (k) GROUP BY a.g
-- stacked
SELECT k, g, NULL AS v FROM a UNION ALL SELECT w, NULL, g FROM b UNION ALL SELECT 1.5, 'fixed', NULL
-- stacked_twice
(SELECT g FROM b WHERE k = 1) UNION ALL (SELECT g FROM b UNION ALL SELECT max(g) FROM d) ORDER BY 1
-- stacked_grouped
SELECT k, sum(x) AS x, count(DISTINCT origin) AS origins
FROM (SELECT k, id AS x, 'a' AS origin FROM a UNION ALL SELECT k, w, 'd' FROM d UNION ALL SELECT 1, 1, 'fixed') s GROUP BY k
-- stacked_joined
SELECT c.id, s.g FROM c LEFT JOIN (SELECT k, g FROM d UNION ALL SELECT id::bigint, 'a' FROM a) s ON s.k = c.k

-- # VALUES, CTEs, views and layers
-- listed
SELECT names.name, count(b.id) AS n FROM (VALUES (1, 'one'), (2, 'two'), (2, 'two'), (NULL, 'none')) names (k, name)
LEFT JOIN b USING (k) GROUP BY 1
-- cte_twice
WITH sums AS (SELECT k, sum(id) AS total FROM b GROUP BY k), big (k, size) AS (SELECT * FROM sums WHERE total > 4)
SELECT sums.k, big.size FROM sums LEFT JOIN big ON big.k = sums.k + 1
-- cte_named_as_a_table
WITH a AS (SELECT k FROM a WHERE v > 0), unused AS (SELECT * FROM c) SELECT a.k, real.id FROM a JOIN public.a real USING (k)
-- viewed
SELECT label, n, c.id FROM pair_counts LEFT JOIN c ON c.g = label
-- second_layer
SELECT p.g, sum(s.w) AS w, count(*) AS n FROM derived.plain p JOIN derived.aggregates s USING (k) GROUP BY p.g
-- third_layer
SELECT s.*, b.id FROM derived.second_layer s LEFT JOIN b ON b.g = s.g

-- # Corners
-- one_row_or_none
SELECT 1 AS one FROM d HAVING true
-- unread_aggregate
SELECT count(*) AS n FROM (SELECT max(k) FROM d) s, (SELECT DISTINCT 1 FROM d) t
-- key_within_aggregate
SELECT k + 1 AS next, sum(k + 1) AS total, max(k) AS top, 'x' AS label FROM b GROUP BY k + 1, 4
-- distinct_on_output_names
SELECT DISTINCT ON (k) g AS k, k AS g FROM b ORDER BY k, g DESC
-- rank_in_an_expression
SELECT k, v, n + 1 AS next FROM (SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v) AS n FROM b) s WHERE n <= 1
