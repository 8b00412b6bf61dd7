CREATE TABLE creel.incidents (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source         text NOT NULL,
    subject        text NOT NULL,
    kind           text NOT NULL,
    severity       text NOT NULL,
    run_id         text,
    step           text NOT NULL,
    reason         text NOT NULL,
    rows_affected  bigint,
    samples        text[] NOT NULL,
    command        text NOT NULL,
    accept_command text,
    opened_at      timestamptz NOT NULL,
    seen_at        timestamptz NOT NULL,
    p1_since       timestamptz,
    acked_at       timestamptz,
    acked_by       text,
    closed_at      timestamptz,
    resolution     text,
    project        text NOT NULL
);
CREATE UNIQUE INDEX ON creel.incidents (source, subject) WHERE closed_at IS NULL;
CREATE INDEX ON creel.incidents (closed_at);
COMMENT ON COLUMN creel.incidents.seen_at IS 'When it was last met. The columns from kind to accept_command are of that time.';
COMMENT ON COLUMN creel.incidents.project IS 'The folder of the project, since several may share a database.';

CREATE TABLE creel._outbox (
    place        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key          text NOT NULL UNIQUE,
    incident     bigint REFERENCES creel.incidents ON DELETE CASCADE,
    project      text NOT NULL,
    source       text,
    channel      text NOT NULL,
    message      json NOT NULL,
    created_at   timestamptz NOT NULL,
    sent_at      timestamptz,
    not_before   timestamptz,
    error        text
);
CREATE INDEX ON creel._outbox (incident);
CREATE INDEX ON creel._outbox (place) WHERE sent_at IS NULL;
CREATE INDEX ON creel._outbox (project, channel, created_at) WHERE incident IS NULL;
COMMENT ON TABLE creel._outbox IS 'Each message for each channel, waiting or sent. It is the memory of who was told what.';
