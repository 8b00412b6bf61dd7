CREATE TABLE creel.runs (
    id             text NOT NULL,
    source         text NOT NULL,
    command        text NOT NULL,
    status         text NOT NULL,
    window_start   timestamptz,
    window_end     timestamptz,
    started_at     timestamptz NOT NULL,
    finished_at    timestamptz,
    pages_ok       bigint NOT NULL,
    pages_blocked  bigint NOT NULL,
    pages_failed   bigint NOT NULL,
    pages_gone     bigint NOT NULL,
    pages_disallowed bigint NOT NULL,
    rows_read      bigint NOT NULL,
    rows_inserted  bigint NOT NULL,
    rows_updated   bigint NOT NULL,
    rows_unchanged bigint NOT NULL,
    rows_duplicate bigint NOT NULL,
    rows_filtered  bigint NOT NULL,
    rows_rejected  bigint NOT NULL,
    rows_deleted   bigint NOT NULL,
    error          text,
    parser_version text,
    judged_with    text,
    tables         jsonb NOT NULL,
    PRIMARY KEY (source, id)
);
COMMENT ON COLUMN creel.runs.judged_with IS 'A hash of the parser, gates and exemptions that gave the status. NULL until the run is loaded.';
COMMENT ON COLUMN creel.runs.tables IS 'The row counts of each table, and how many rows filled each optional column.';

CREATE TABLE creel.steps (
    run_id      text,
    source      text NOT NULL,
    step        text NOT NULL,
    rows_in     bigint,
    rows_out    bigint,
    duration    interval,
    error       text,
    finished_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON creel.steps (source, run_id);

CREATE TABLE creel.fetches (
    run_id       text NOT NULL,
    source       text NOT NULL,
    url          text NOT NULL,
    fetched_at   timestamptz NOT NULL,
    status       integer,
    verdict      text NOT NULL,
    reason       text,
    raw_key      text,
    content_hash text,
    page         text NOT NULL,
    attempts     integer NOT NULL
);
CREATE INDEX ON creel.fetches (source, run_id);

CREATE TABLE creel.rejects (
    id            text PRIMARY KEY,
    run_id        text NOT NULL,
    source        text NOT NULL,
    table_name    text NOT NULL,
    column_name   text NOT NULL,
    reason        text NOT NULL,
    raw_value     text,
    detail        text NOT NULL,
    record        jsonb NOT NULL,
    url           text NOT NULL,
    raw_key       text NOT NULL,
    status        text NOT NULL,
    owner         text,
    created_at    timestamptz NOT NULL,
    closed_at     timestamptz,
    last_run_id   text NOT NULL,
    closed_run_id text,
    row_id        bigint NOT NULL
);
CREATE INDEX ON creel.rejects (source, table_name, row_id) WHERE status = 'pending';
COMMENT ON COLUMN creel.rejects.run_id IS 'The first run that met this reject. url, raw_key and record are of that run.';
COMMENT ON COLUMN creel.rejects.row_id IS 'A hash of the row''s key, or of its page where no key could be read.';

CREATE TABLE creel.parser_versions (
    source     text NOT NULL,
    version    text NOT NULL,
    text       text NOT NULL,
    creel      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (source, version)
);

CREATE TABLE creel.ddl_log (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source      text NOT NULL,
    table_name  text NOT NULL,
    statement   text NOT NULL,
    executed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TABLE creel.audit_log (
    source     text NOT NULL,
    who        text NOT NULL,
    decided_at timestamptz NOT NULL,
    action     text NOT NULL,
    subject    text NOT NULL,
    owner      text,
    note       text,
    raw_key    text NOT NULL,
    PRIMARY KEY (raw_key, subject)
);

CREATE TABLE creel.tables (
    source       text NOT NULL,
    name         text NOT NULL,
    declaration  jsonb NOT NULL,
    hand_changes text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (source, name)
);
COMMENT ON TABLE creel.tables IS 'Each table as creel last made it, to tell a changed source file from a change by hand.';
