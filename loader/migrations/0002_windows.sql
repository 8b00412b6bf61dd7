ALTER TABLE creel.runs ADD COLUMN pass text, ADD COLUMN window_origin text, ADD COLUMN reached text;
COMMENT ON COLUMN creel.runs.pass IS 'For an incremental source: step, or full for a full pass.';
COMMENT ON COLUMN creel.runs.window_origin IS 'The source''s start when the run was made: a time or an id.';
COMMENT ON COLUMN creel.runs.reached IS 'How far the run can move the watermark: its greatest cursor value, or else its window''s end.';

CREATE TABLE creel.watermarks (
    source text PRIMARY KEY,
    value  text NOT NULL,
    run_id text NOT NULL
);
COMMENT ON COLUMN creel.watermarks.value IS 'An RFC 3339 time, or an id.';
