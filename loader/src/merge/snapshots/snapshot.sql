CREATE TABLE "shop"."items" ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[], PRIMARY KEY ("id"));

CREATE TABLE creel._past_37c0191e47cf6da5 ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[], _valid_from timestamptz, _valid_to timestamptz, _creel_from text, _creel_to text);

CREATE TABLE creel._homes_37c0191e47cf6da5 ("id" text, _creel_page text, _creel_from text, _creel_to text);

CREATE INDEX ON creel._past_37c0191e47cf6da5 ("id");

CREATE INDEX ON creel._homes_37c0191e47cf6da5 ("id") WHERE _creel_to IS NULL;

CREATE TABLE creel._since_37c0191e47cf6da5 ("id" text, _valid_from timestamptz, _creel_from text, PRIMARY KEY ("id"));

WITH ranked AS (
SELECT s.ctid AS place, row_number() OVER w AS rank,
true AND ROW(s."id", s."day") IS DISTINCT FROM ROW(first_value(s."id") OVER rivals, first_value(s."day") OVER rivals) AS conflicts
FROM pg_temp.creel_staged_0 s JOIN pg_temp.creel_pages p ON p.line = s._creel_line
WHERE (s."id") IN (SELECT "id" FROM pg_temp.creel_staged_0 WHERE _creel_may_repeat)
WINDOW w AS (PARTITION BY s."id" ORDER BY  p.request COLLATE "C" DESC, s._creel_position DESC),
rivals AS (PARTITION BY s."id", CASE WHEN p.is_file THEN p.line END ORDER BY  p.request COLLATE "C" DESC, s._creel_position DESC)
), dropped AS (
DELETE FROM pg_temp.creel_staged_0 s USING ranked r WHERE s.ctid = r.place AND r.rank > 1
)
SELECT count(*), count(*) FILTER (WHERE conflicts) FROM ranked WHERE rank > 1;

INSERT INTO pg_temp.creel_changes_0 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _creel_page, _creel_change)
SELECT n."id", n."day", n."_url", n."_fetched_at", n."_status", n."_raw_key", n."_run_id", n."_parser_version", n."_flags", n._creel_page, CASE
WHEN o._run_id IS NULL THEN 'new'
WHEN n._fetched_at < o._valid_from THEN 'stale'
WHEN ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") THEN 'changed'
WHEN ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") THEN 'touched'
ELSE 'moved' END
FROM (SELECT s.*, p.url AS _url, p.fetched_at AS _fetched_at, p.status AS _status, p.raw_key AS _raw_key,
E'19700101-000000-01'::text AS _run_id, E'148f02f92554'::text AS _parser_version, p.request AS _creel_page
FROM pg_temp.creel_staged_0 s JOIN pg_temp.creel_pages p ON p.line = s._creel_line) n LEFT JOIN (SELECT c."id", c."day", c."_url", c."_fetched_at", c."_status", c."_raw_key", c."_run_id", c."_parser_version", c."_flags", coalesce(s._valid_from, c._fetched_at) AS _valid_from,
coalesce(s._creel_from, c._run_id) AS _creel_from
FROM "shop"."items" c LEFT JOIN creel._since_37c0191e47cf6da5 s ON s."id" = c."id") o ON o."id" = n."id" LEFT JOIN creel._homes_37c0191e47cf6da5 h ON h."id" = o."id" AND h._creel_to IS NULL
WHERE o._run_id IS NULL OR n._fetched_at < o._valid_from OR ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") OR n._creel_page <> coalesce(h._creel_page, o._url);
INSERT INTO pg_temp.creel_changes_0 ("id", _fetched_at, _creel_change)
SELECT o."id", E'1970-01-01T00:00:00Z'::text::timestamptz,
CASE WHEN u.request IS NULL AND r._creel_mask IS NULL AND (m.path IS NULL OR p.request IS NOT NULL)
AND NOT false THEN 'gone' ELSE 'kept' END
FROM "shop"."items" o LEFT JOIN creel._homes_37c0191e47cf6da5 h ON h."id" = o."id" AND h._creel_to IS NULL LEFT JOIN (SELECT DISTINCT request FROM pg_temp.creel_sheltered WHERE coalesce(table_place, 0) = 0) u
ON u.request = coalesce(h._creel_page, o._url)
LEFT JOIN (SELECT DISTINCT "id", _creel_mask FROM pg_temp.creel_refused_0) r ON r."id" = o."id"
LEFT JOIN (SELECT DISTINCT request FROM pg_temp.creel_pages) p ON p.request = coalesce(h._creel_page, o._url)
LEFT JOIN (
SELECT DISTINCT substring(s.request FROM '^[^?; ]*') AS path FROM pg_temp.creel_sheltered s WHERE s.table_place IS NULL
AND NOT EXISTS (SELECT FROM "shop"."items" o LEFT JOIN creel._homes_37c0191e47cf6da5 h ON h."id" = o."id" AND h._creel_to IS NULL WHERE coalesce(h._creel_page, o._url) = s.request)
) m ON m.path = substring(coalesce(h._creel_page, o._url) FROM '^[^?; ]*')
WHERE NOT EXISTS (SELECT FROM pg_temp.creel_staged_0 n WHERE n."id" = o."id");

INSERT INTO creel._since_37c0191e47cf6da5 ("id", _valid_from, _creel_from)
SELECT o."id", o._fetched_at, o._run_id FROM "shop"."items" o JOIN pg_temp.creel_changes_0 n ON o."id" = n."id" AND n._creel_change IN ('touched') ON CONFLICT DO NOTHING;
INSERT INTO creel._past_37c0191e47cf6da5 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _valid_from, _valid_to, _creel_from, _creel_to)
SELECT o."id", o."day", o."_url", o."_fetched_at", o."_status", o."_raw_key", o."_run_id", o."_parser_version", o."_flags", o._valid_from, greatest(n._fetched_at, o._valid_from), o._creel_from, E'19700101-000000-01'::text
FROM (SELECT c."id", c."day", c."_url", c."_fetched_at", c."_status", c."_raw_key", c."_run_id", c."_parser_version", c."_flags", coalesce(s._valid_from, c._fetched_at) AS _valid_from,
coalesce(s._creel_from, c._run_id) AS _creel_from
FROM "shop"."items" c LEFT JOIN creel._since_37c0191e47cf6da5 s ON s."id" = c."id") o JOIN pg_temp.creel_changes_0 n ON o."id" = n."id" AND n._creel_change IN ('changed', 'gone');
DELETE FROM creel._since_37c0191e47cf6da5 o USING pg_temp.creel_changes_0 n WHERE o."id" = n."id" AND n._creel_change IN ('changed', 'gone') AND o._creel_from <> E'19700101-000000-01'::text;
DELETE FROM "shop"."items" o USING pg_temp.creel_changes_0 n WHERE o."id" = n."id" AND n._creel_change IN ('gone');
UPDATE "shop"."items" o SET "id" = n."id", "day" = n."day", "_url" = n."_url", "_fetched_at" = n."_fetched_at", "_status" = n."_status", "_raw_key" = n."_raw_key", "_run_id" = n."_run_id", "_parser_version" = n."_parser_version", "_flags" = n."_flags" FROM pg_temp.creel_changes_0 n WHERE o."id" = n."id" AND n._creel_change IN ('changed', 'touched');
SELECT set_config('creel.work_mem', current_setting('work_mem'), true);
SELECT set_config('work_mem', least(greatest(sqrt(pg_relation_size(E'pg_temp.creel_changes_0'::text::regclass) / 2), 8192), 65536)::int::text, true);
INSERT INTO "shop"."items" ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags") SELECT "id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags" FROM pg_temp.creel_changes_0 n WHERE _creel_change = 'new' ORDER BY (n."id" COLLATE "C");
SELECT set_config('work_mem', current_setting('creel.work_mem'), true);
UPDATE creel._homes_37c0191e47cf6da5 h SET _creel_to = E'19700101-000000-01'::text FROM pg_temp.creel_changes_0 n
WHERE h."id" = n."id" AND h._creel_to IS NULL AND h._creel_page <> n._creel_page;
INSERT INTO creel._homes_37c0191e47cf6da5 ("id", _creel_page, _creel_from)
SELECT n."id", n._creel_page, E'19700101-000000-01'::text FROM pg_temp.creel_changes_0 n JOIN "shop"."items" o ON o."id" = n."id" LEFT JOIN creel._homes_37c0191e47cf6da5 h ON h."id" = o."id" AND h._creel_to IS NULL
WHERE (n._creel_change IN ('moved', 'stale') OR n._creel_page <> n._url) AND n._creel_page <> coalesce(h._creel_page, o._url);
