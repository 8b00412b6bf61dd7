CREATE TABLE creel.check_results (
    source        text NOT NULL,
    name          text NOT NULL,
    kind          text NOT NULL,
    severity      text NOT NULL,
    status        text NOT NULL,
    observed      text,
    expected      text,
    checked_at    timestamptz NOT NULL,
    reason        text NOT NULL DEFAULT '',
    rows_affected bigint,
    samples       text[] NOT NULL DEFAULT '{}',
    is_replay     boolean NOT NULL DEFAULT false
);
CREATE INDEX ON creel.check_results (source, is_replay, name, checked_at);
COMMENT ON COLUMN creel.check_results.is_replay IS 'Made by `creel check --at`, whose time is checked_at.';

ALTER TABLE creel.fetches ADD COLUMN table_rows jsonb;
COMMENT ON COLUMN creel.fetches.table_rows IS 'How many good rows arrived for each table. NULL if an earlier creel loaded the run.';

CREATE INDEX runs_by_end ON creel.runs (source, finished_at);
