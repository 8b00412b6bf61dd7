CREATE TABLE "shop"."items" ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[]);

CREATE TABLE creel._past_37c0191e47cf6da5 ("id" text, "day" date, "_url" text, "_fetched_at" timestamp with time zone, "_status" integer, "_raw_key" text, "_run_id" text, "_parser_version" text, "_flags" text[], _valid_from timestamptz, _valid_to timestamptz, _creel_from text, _creel_to text);

CREATE TABLE creel._homes_37c0191e47cf6da5 ("_url" text, "_fetched_at" timestamp with time zone, "_raw_key" text, "_run_id" text, _creel_page text, _creel_from text, _creel_to text);

CREATE INDEX _creel_scope_37c0191e47cf6da5 ON "shop"."items" ((hash_record_extended(ROW("_url"), 0)));

INSERT INTO pg_temp.creel_changes_0 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _creel_page, _creel_tid, _creel_change)
SELECT e."id", e."day", e."_url", e."_fetched_at", e."_status", e."_raw_key", e."_run_id", e."_parser_version", e."_flags", e._creel_page, e._creel_tid,
CASE WHEN e._creel_tid IS NULL THEN 'new' WHEN true AND u.request IS NULL THEN 'gone' ELSE 'kept' END
FROM (
SELECT b.*, count(_creel_tid) OVER equals AS _creel_old, count(*) OVER equals AS _creel_all,
row_number() OVER (PARTITION BY "id", "day", "_creel_page"
ORDER BY _creel_tid IS NULL, _run_id, _creel_page COLLATE "C", _creel_position) AS _creel_nth
FROM (
SELECT "id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _creel_page, NULL::tid AS _creel_tid, _creel_position FROM (SELECT s.*, p.url AS _url, p.fetched_at AS _fetched_at, p.status AS _status, p.raw_key AS _raw_key,
E'19700101-000000-01'::text AS _run_id, E'148f02f92554'::text AS _parser_version, p.request AS _creel_page
FROM pg_temp.creel_staged_0 s JOIN pg_temp.creel_pages p ON p.line = s._creel_line) n
UNION ALL
SELECT o."id", o."day", o."_url", o."_fetched_at", o."_status", o."_raw_key", o."_run_id", o."_parser_version", o."_flags", coalesce(h._creel_page, o._url), o._creel_tid, NULL FROM (SELECT o.* FROM (SELECT DISTINCT "_url" FROM (SELECT url AS _url FROM pg_temp.creel_pages WHERE verdict = 'ok' AND page = E'list'::text AND line NOT IN (SELECT unnest(ARRAY[]::integer[]))) n) n, LATERAL (
SELECT o.*, o.ctid AS _creel_tid FROM "shop"."items" o
WHERE hash_record_extended(ROW(o."_url"), 0) BETWEEN hash_record_extended(ROW(n."_url"), 0) AND hash_record_extended(ROW(n."_url"), 0) AND NOT ROW(o."_url") IS DISTINCT FROM ROW(n."_url") OFFSET 0
) o) o LEFT JOIN creel._homes_37c0191e47cf6da5 h ON h."_run_id" = o."_run_id" AND h."_url" = o."_url" AND h."_fetched_at" = o."_fetched_at" AND h."_raw_key" = o."_raw_key" AND h._creel_to IS NULL WHERE coalesce(h._creel_page, o._url) IN (SELECT request FROM pg_temp.creel_pages WHERE verdict = 'ok' AND page = E'list'::text AND line NOT IN (SELECT unnest(ARRAY[]::integer[])))
) b
WINDOW equals AS (PARTITION BY "id", "day", "_creel_page")
) e LEFT JOIN (SELECT DISTINCT request FROM pg_temp.creel_sheltered WHERE coalesce(table_place, 0) = 0) u
ON u.request = e._creel_page
WHERE CASE WHEN e._creel_tid IS NULL THEN e._creel_nth > 2 * e._creel_old
ELSE true AND e._creel_nth > e._creel_all - e._creel_old END;
UPDATE pg_temp.creel_changes_0 c SET _creel_change = 'kept' FROM (
SELECT _creel_tid, count(*) FILTER (WHERE _creel_tid IS NULL) OVER (PARTITION BY "id", "_creel_page") AS refused,
row_number() OVER (PARTITION BY "id", "_creel_page" ORDER BY _creel_order COLLATE "C") AS nth
FROM (
SELECT "id", "_creel_page", _creel_tid, _run_id || ROW(o."id", o."day", o."_url", o."_fetched_at", o."_status", o."_raw_key", o."_run_id", o."_parser_version", o."_flags")::text AS _creel_order FROM pg_temp.creel_changes_0 o WHERE _creel_change = 'gone'
UNION ALL
SELECT "id", "_creel_page", NULL, NULL FROM pg_temp.creel_refused_0 WHERE _creel_mask = 0
) b
) k WHERE c._creel_tid = k._creel_tid AND k.nth <= k.refused;

INSERT INTO creel._past_37c0191e47cf6da5 ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", _valid_from, _valid_to, _creel_from, _creel_to)
SELECT o."id", o."day", o."_url", o."_fetched_at", o."_status", o."_raw_key", o."_run_id", o."_parser_version", o."_flags", o._valid_from, greatest(n._fetched_at, o._valid_from), o._creel_from, E'19700101-000000-01'::text
FROM (SELECT c.*, c._fetched_at AS _valid_from, c._run_id AS _creel_from FROM pg_temp.creel_changes_0 c WHERE _creel_change = 'gone') o
JOIN pg_temp.creel_pages p ON p.request = o._creel_page AND p.page = E'list'::text, LATERAL (SELECT p.fetched_at AS _fetched_at) n;
DELETE FROM "shop"."items" o USING pg_temp.creel_changes_0 n WHERE o.ctid = n._creel_tid AND n._creel_change = 'gone';
SELECT set_config('creel.work_mem', current_setting('work_mem'), true);
SELECT set_config('work_mem', least(greatest(sqrt(pg_relation_size(E'pg_temp.creel_changes_0'::text::regclass) / 2), 8192), 65536)::int::text, true);
INSERT INTO "shop"."items" ("id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags") SELECT "id", "day", "_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags" FROM pg_temp.creel_changes_0 n WHERE _creel_change = 'new' ;
SELECT set_config('work_mem', current_setting('creel.work_mem'), true);
INSERT INTO creel._homes_37c0191e47cf6da5 ("_run_id", "_url", "_fetched_at", "_raw_key", _creel_page, _creel_from)
SELECT "_run_id", "_url", "_fetched_at", "_raw_key", min(_creel_page COLLATE "C"), _run_id FROM pg_temp.creel_changes_0 n
WHERE _creel_change = 'new' AND _creel_page <> _url GROUP BY "_run_id", "_url", "_fetched_at", "_raw_key";
