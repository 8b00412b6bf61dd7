-- every_type
SELECT * FROM t
-- conditions
SELECT CASE WHEN ok THEN 'yes' WHEN NOT ok THEN 'no' END AS searched, CASE id % 3 WHEN 0 THEN n ELSE -n END AS simple,
       id IN (1, 2, 7) AS listed, s NOT IN ('a', name) AS unlisted, id BETWEEN 2 AND 7 AS inside,
       id NOT BETWEEN SYMMETRIC 7 AND 2 AS outside, ok IS NOT TRUE AS untrue, ok IS UNKNOWN AS unsure,
       s IS DISTINCT FROM name AS differs, nullif(id, 3) AS nulled, greatest(n, f), least(id, 4),
       (id, s) < (5, 'b') AS before, (day, day + 2) OVERLAPS (date '2024-03-01', date '2024-03-03') AS meets,
       NOT (ok AND id > 2) OR s IS NULL AS logic
FROM t
-- arithmetic
SELECT id - (id - 1) AS nested, -(-id) AS negated, 2 ^ id AS power, id % 3 * 2 AS remainder, |/ f AS root, @ -n AS size,
       id & 3 | 8 AS bits, id # 1 AS flipped, ~id AS inverted, id << 2 AS shifted, round(n / 3, 1), -1 * id AS minus,
       1e3 * n AS thousand, 9223372036854775807 - id AS big, scaled(n) AS doubled, scaled(factor => 3, amount => n) AS named
FROM t
-- patterns
SELECT s LIKE '%a%' AS alike, s NOT ILIKE 'é%' AS unlike, s LIKE '%!_%' ESCAPE '!' AS escaped, s ~ '\w\\' AS matched,
       s !~* '^ IT' AS unmatched, s SIMILAR TO '%(a|b)%' AS resembles, s LIKE ANY (ARRAY['a%', '%s ']) AS any_of,
       regexp_replace(s, '(\w)', '\1\1', 'g'), (regexp_match(s, '[a-z]+'))[1] AS word, s ^@ 'a' AS starts
FROM t
-- strings
SELECT trim(s) AS both_ends, trim(LEADING FROM s) AS front, trim(TRAILING '%' FROM s) AS back, trim(BOTH ' i' FROM s) AS set,
       trim(LEADING 'a' FROM s) AS no_a, btrim(s, 'a'), substring(s FROM 2 FOR 3) AS middle, substring(s FROM 2) AS rest,
       substring(s FROM '[a-z]+') AS found, substring(s SIMILAR '%#"a#"%' ESCAPE '#') AS part, substr(s, 2),
       position('a' IN s), overlay(s PLACING '*' FROM 2 FOR 1), left(s, 2), split_part(s, ',', 1), normalize(s, NFD),
       s IS NFC NORMALIZED AS is_normal, s || id AS joined, concat(s, '-', id), concat_ws('/', s, n), format('%s: %L', id, s),
       s COLLATE "C" AS bytewise, s < 'b' COLLATE "POSIX" AS early, md5(s), encode(bytes, 'hex')
FROM t
-- literals
SELECT id, 'it''s' AS quote, 'a\b' AS slash, E'tab\t\\''\n' AS escaped, $x$ $$; -- "$1" $x$ AS dollars, U&'\00e9' AS accent,
       '' AS empty, NULL AS nothing, '\x00ff'::bytea AS bytes, B'101' AS bits, '{1,NULL}'::int[] AS list, -0.50 AS negative,
       '''''' AS quotes, 'NaN'::float8 AS nan, true AS yes /* a ; comment */
FROM t WHERE s <> '\' AND s <> '\'''
-- times
SELECT extract(year FROM day) AS year, extract(epoch FROM at) AS epoch, extract(isodow FROM local) AS weekday,
       extract(hour FROM at) AS hour, date_part('day', wait), at AT TIME ZONE 'Europe/Berlin' AS berlin,
       local AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo' AS tokyo, date_trunc('month', at) AS month,
       date_trunc('day', at, 'America/Lima') AS lima, to_char(at, 'YYYY-MM-DD "at" HH24'), to_char(n, '990D0') AS figure,
       at + interval '1 day 2 hours' AS later, day - interval '1' month AS earlier, at::date AS date, age(local, day),
       wait * 2 AS twice, wait::interval day to second(0) AS cut, make_interval(days => id), to_date('2024' || id, 'YYYYDDD'),
       date_bin('6 hours', at, '2024-01-01'), during @> day AS within, at > '2024-04-01' AS in_april
FROM t
-- casts
SELECT id::smallint AS small, id::bigint AS big, n::int AS whole, id::numeric(6, 1) AS fixed, n::real AS single,
       CAST(n AS double precision) AS wide, id::text AS text, s::varchar(3) AS short, s::char(2) AS padded, s::"char" AS byte,
       s::name AS name, (id % 2)::boolean AS flag, id::bit(4) AS bits, id::bit(4)::varbit AS more_bits, day::timestamp(0) AS stamp,
       local::timestamptz(3) AS zoned, local::time AS time, at::timetz AS time_zoned, (id || ' days')::interval AS days,
       j::jsonb AS packed, jb::json AS loose, u::text::uuid AS uuid, tags::varchar(1)[] AS letters, mood::text::mood AS mood,
       id::positive AS positive, n::money AS cash, address::cidr AS network, day::text AS day, code::text AS code
FROM t
-- arrays
SELECT tags[1] AS first, tags[2:3] AS slice, tags[:1] AS head, ARRAY[id, 2] || 3 AS built, ARRAY[[id], [1]] AS grid,
       (ARRAY['a', 'b'])[id % 3] AS picked, 'x' = ANY (tags) AS has, id <> ALL ('{1,2}') AS lacks, tags @> '{x}' AS holds,
       tags && ARRAY[s] AS shares, cardinality(tags), array_to_string(tags, ','), ARRAY[]::int[] AS empty, (span).low,
       ROW(id, s)::span AS pair, span IS NULL AS no_span, place[0] AS x, place <-> point(0, 0) AS distance,
       num_nulls(VARIADIC tags)
FROM t
-- documents
SELECT j, j -> 'a' AS member, j ->> 'a' AS text, jb #> '{b,0}' AS path, jb #>> '{b,1}' AS path_text, jb -> 'b' -> -1 AS last,
       jb ? 'k1' AS has, jb ?| ARRAY['k0', 'z'] AS has_any, jb ?& ARRAY['a'] AS has_all, jb @> '{"a": 1}' AS holds,
       jb - 'b' || '{"c": null}' AS edited, jb #- '{b,0}' AS cut, jb['b'][0] AS subscript, (jb ->> 'a')::int + 1 AS number,
       jb @? '$.b[*] ? (@ > 3)' AS found, jb @@ '$.a == 1' AS is_one, jsonb_build_object('id', id), to_jsonb(tags),
       json_build_array(s, n), jsonb_extract_path_text(jb, 'b', '0'), to_tsvector('english', s) @@ to_tsquery('english', 'b') AS mentions
FROM t
-- keys_of_many_types
SELECT mood, u, bytes, code, name, address, jb -> 'a' AS a, tags, span, ok, count(*) AS n FROM t GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
-- keys_with_no_hash
SELECT (id % 3)::money AS cash, id::bit(1) AS bits, count(DISTINCT cash), min(id) FROM t GROUP BY 1, 2
-- latest_with_no_hash
SELECT DISTINCT ON (cash) cash, id FROM t ORDER BY cash, id
-- domains_in_groups
SELECT l.feeling, r.size, max(r.size), avg(l.size), count(DISTINCT r.feeling)
FROM t l LEFT JOIN t r ON r.id = l.id + 3 GROUP BY 1, 2
-- latest_by_a_domain
SELECT * FROM (SELECT feeling, id, row_number() OVER (PARTITION BY feeling ORDER BY id)::int AS n FROM t) r WHERE n = 1
-- aggregates_of_many_types
SELECT date_trunc('month', day) AS month, sum(f) AS f, avg(f) AS mean_f, sum(r) AS r, avg(r) AS mean_r, sum(wait) AS wait,
       avg(wait) AS mean_wait, sum(cash) AS cash, sum(size) AS size, avg(id::smallint) AS mean_id, sum(n) AS n, min(mood) AS mood,
       max(at) AS at, max(tags) AS tags, min(code) AS code, max(name) AS name, max(size) AS largest, min(s COLLATE "C") AS s,
       count(j) AS documents, count(span) AS spans, count(DISTINCT span) AS kinds, count(DISTINCT jb) AS different
FROM t GROUP BY 1
-- latest_with_no_equality
SELECT DISTINCT ON (mood) mood, j, place, size FROM t ORDER BY mood, s COLLATE "C" DESC, id
-- domain_on_the_null_side
SELECT l.id, r.size, r.j, r.span FROM t l LEFT JOIN t r ON r.id = l.id + 5 AND r.code = l.code::varchar IS NOT TRUE
-- joined_across_types
SELECT l.id, r.id AS other FROM t l JOIN t r ON l.n = r.id AND l.code <> r.name LEFT JOIN t z ON z.day = l.local::date::timestamp
-- odd_names
SELECT "select", "Mixed Case" AS "Group", max("a""b") AS "x""y", sum("é.$1") AS "from", sum(_xid) AS _xid, min(weight) AS weight,
       count(*), 1 + 1
FROM "Odd Schema"."Order" "user" GROUP BY 1, 2
-- same_names
SELECT pair.p, pair.q, one.count FROM (SELECT l.id, r.id, l.s, r.s FROM t l JOIN t r ON r.id = l.id + 1) pair (p, q),
     (SELECT count(*), 1, 2 FROM (SELECT id, id FROM t) t) one
-- renamed_columns
SELECT x.first, x.second AS id FROM t x (first, second) JOIN (t JOIN long USING (id)) j ON j.id = x.first
-- long_groups
SELECT body, count(*) AS n, max(body) AS top, count(DISTINCT body) AS bodies FROM long GROUP BY body
-- long_joined
SELECT l.body, r.id FROM (SELECT DISTINCT body FROM long) l
LEFT JOIN (SELECT DISTINCT ON (body) body, id FROM long ORDER BY body, id DESC) r USING (body)
