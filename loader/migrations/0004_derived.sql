CREATE TABLE creel.refreshes (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name          text NOT NULL,
    mode          text NOT NULL,
    reason        text,
    rows_inserted bigint NOT NULL,
    rows_deleted  bigint NOT NULL,
    started_at    timestamptz NOT NULL,
    duration      interval NOT NULL,
    error         text
);
CREATE INDEX ON creel.refreshes (name, id);
COMMENT ON COLUMN creel.refreshes.reason IS 'Why the refresh was full.';

CREATE TABLE creel._derived (
    name         text PRIMARY KEY,
    project      text NOT NULL,
    relation     oid NOT NULL,
    stamp        text,
    retired      timestamptz,
    query        text NOT NULL,
    plan         text NOT NULL,
    columns      text[] NOT NULL,
    inputs       jsonb NOT NULL,
    captures     bigint[] NOT NULL,
    position     pg_snapshot,
    outdated     text,
    lookups      text[] NOT NULL DEFAULT '{}',
    advice       text[] NOT NULL DEFAULT '{}',
    refreshed_at timestamptz NOT NULL
);
COMMENT ON TABLE creel._derived IS 'Each derived table as it was last refreshed.';
COMMENT ON COLUMN creel._derived.stamp IS 'How the catalog had the table at its last full refresh.';
COMMENT ON COLUMN creel._derived.retired IS 'When its definition was found to be deleted.';
COMMENT ON COLUMN creel._derived.position IS 'The transactions whose changes the table holds. NULL if it follows none.';
COMMENT ON COLUMN creel._derived.outdated IS 'Why the next refresh must be full.';

CREATE TABLE creel._captures (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    relation oid NOT NULL,
    columns  smallint[] NOT NULL,
    stamp    text
);
COMMENT ON TABLE creel._captures IS 'Each table whose changes are logged, in creel._changes_ID.';
COMMENT ON COLUMN creel._captures.stamp IS 'The versions of its catalog rows. Once they differ, the log may have a gap.';

CREATE TABLE creel._marks (
    capture bigint,
    edited  text,
    why     text NOT NULL,
    _xid    xid8 NOT NULL DEFAULT pg_current_xact_id()
);
ALTER TABLE creel._marks REPLICA IDENTITY FULL;
COMMENT ON TABLE creel._marks IS 'Changes that no log holds: of a captured table, or to a derived one by hand.';

CREATE FUNCTION creel._note_edit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO creel._marks (edited, why) VALUES (TG_TABLE_NAME, 'was changed by hand');
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION creel._note_edit FROM PUBLIC;
