CREATE TABLE creel._files (
    source text NOT NULL,
    run_id text NOT NULL,
    files  jsonb NOT NULL,
    PRIMARY KEY (source, run_id)
);
COMMENT ON TABLE creel._files IS 'What each run''s manifest says of dropped files, so that it is read only once.';
