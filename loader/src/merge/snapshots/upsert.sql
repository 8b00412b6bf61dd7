CREATE TABLE "shop"."items" ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[], PRIMARY KEY ("id"));

CREATE TABLE creel._past_37c0191e47cf6da5 ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[], _valid_from timestamptz, _valid_to timestamptz, _creel_from text, _creel_to text);

CREATE TABLE creel._homes_37c0191e47cf6da5 ("id" text, _creel_page text, _creel_from text, _creel_to text);

CREATE INDEX ON creel._past_37c0191e47cf6da5 ("id");

CREATE INDEX ON creel._homes_37c0191e47cf6da5 ("id") WHERE _creel_to IS NULL;

CREATE TABLE creel._since_37c0191e47cf6da5 ("id" text, _valid_from timestamptz, _creel_from text, PRIMARY KEY ("id"));

WITH ranked AS (
SELECT s.ctid AS place, row_number() OVER w AS rank,
(s."day") IS NOT DISTINCT FROM first_value((s."day")) OVER rivals AND ROW(s."id", s."day") IS DISTINCT FROM ROW(first_value(s."id") OVER rivals, first_value(s."day") OVER rivals) AS conflicts
FROM pg_temp.creel_staged_0 s JOIN pg_temp.creel_pages p ON p.line = s._creel_line
WHERE (s."id") IN (SELECT "id" FROM pg_temp.creel_staged_0 WHERE _creel_may_repeat)
WINDOW w AS (PARTITION BY s."id" ORDER BY (s."day") DESC NULLS LAST, p.request COLLATE "C" DESC, s._creel_position DESC),
rivals AS (PARTITION BY s."id", CASE WHEN p.is_file THEN p.line END ORDER BY (s."day") DESC NULLS LAST, p.request COLLATE "C" DESC, s._creel_position DESC)
), dropped AS (
DELETE FROM pg_temp.creel_staged_0 s USING ranked r WHERE s.ctid = r.place AND r.rank > 1
)
SELECT count(*), count(*) FILTER (WHERE conflicts) FROM ranked WHERE rank > 1;

INSERT INTO pg_temp.creel_changes_0 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _creel_page, _creel_change)
SELECT n."id", n."day", n."_url", n."_fetched_at", n."_status", n."_raw_key", n."_run_id", n."_parser_version", n."_flags", n._creel_page, CASE
WHEN o._run_id IS NULL THEN 'new'
WHEN CASE WHEN (n."day") IS NOT DISTINCT FROM (o."day") THEN n._fetched_at < o._valid_from ELSE coalesce((n."day") < (o."day"), (n."day") IS NULL) END THEN 'stale'
WHEN ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") THEN 'changed'
WHEN ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") THEN 'touched'
ELSE 'moved' END
FROM (SELECT s.*, p.url AS _url, p.fetched_at AS _fetched_at, p.status AS _status, p.raw_key AS _raw_key,
E'19700101-000000-01'::text AS _run_id, E'148f02f92554'::text AS _parser_version, p.request AS _creel_page
FROM pg_temp.creel_staged_0 s JOIN pg_temp.creel_pages p ON p.line = s._creel_line) n LEFT JOIN (SELECT c."id", c."day", c."_url", c."_fetched_at", c."_status", c."_raw_key", c."_run_id", c."_parser_version", c."_flags", coalesce(s._valid_from, c._fetched_at) AS _valid_from,
coalesce(s._creel_from, c._run_id) AS _creel_from
FROM "shop"."items" c LEFT JOIN creel._since_37c0191e47cf6da5 s ON s."id" = c."id") o ON o."id" = n."id"
WHERE o._run_id IS NULL OR CASE WHEN (n."day") IS NOT DISTINCT FROM (o."day") THEN n._fetched_at < o._valid_from ELSE coalesce((n."day") < (o."day"), (n."day") IS NULL) END OR ROW(n."id", n."day", n."_flags") IS DISTINCT FROM ROW(o."id", o."day", o."_flags") OR false;

INSERT INTO creel._since_37c0191e47cf6da5 ("id", _valid_from, _creel_from)
SELECT o."id", o._fetched_at, o._run_id FROM "shop"."items" o JOIN pg_temp.creel_changes_0 n ON o."id" = n."id" AND n._creel_change IN ('touched') ON CONFLICT DO NOTHING;
INSERT INTO creel._past_37c0191e47cf6da5 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _valid_from, _valid_to, _creel_from, _creel_to)
SELECT o."id", o."day", o."_url", o."_fetched_at", o."_status", o."_raw_key", o."_run_id", o."_parser_version", o."_flags", o._valid_from, greatest(n._fetched_at, o._valid_from), o._creel_from, E'19700101-000000-01'::text
FROM (SELECT c."id", c."day", c."_url", c."_fetched_at", c."_status", c."_raw_key", c."_run_id", c."_parser_version", c."_flags", coalesce(s._valid_from, c._fetched_at) AS _valid_from,
coalesce(s._creel_from, c._run_id) AS _creel_from
FROM "shop"."items" c LEFT JOIN creel._since_37c0191e47cf6da5 s ON s."id" = c."id") o JOIN pg_temp.creel_changes_0 n ON o."id" = n."id" AND n._creel_change IN ('changed', 'gone');
DELETE FROM creel._since_37c0191e47cf6da5 o USING pg_temp.creel_changes_0 n WHERE o."id" = n."id" AND n._creel_change IN ('changed', 'gone') AND o._creel_from <> E'19700101-000000-01'::text;
UPDATE "shop"."items" o SET "id" = n."id", "day" = n."day", "_url" = n."_url", "_fetched_at" = n."_fetched_at", "_status" = n."_status", "_raw_key" = n."_raw_key", "_run_id" = n."_run_id", "_parser_version" = n."_parser_version", "_flags" = n."_flags" FROM pg_temp.creel_changes_0 n WHERE o."id" = n."id" AND n._creel_change IN ('changed', 'touched');
SELECT set_config('creel.work_mem', current_setting('work_mem'), true);
SELECT set_config('work_mem', least(greatest(sqrt(pg_relation_size(E'pg_temp.creel_changes_0'::text::regclass) / 2), 8192), 65536)::int::text, true);
INSERT INTO "shop"."items" ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags") SELECT "id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags" FROM pg_temp.creel_changes_0 n WHERE _creel_change = 'new' ORDER BY (n."id" COLLATE "C");
SELECT set_config('work_mem', current_setting('creel.work_mem'), true);
