-- What the workers of a cluster share beside the archive. None of it outlasts its job by more than a week.

CREATE TABLE creel._jobs (
    id          bigint PRIMARY KEY,
    command     jsonb NOT NULL,
    project     jsonb NOT NULL,
    lines       bigint NOT NULL DEFAULT 0,
    alive_until timestamptz NOT NULL DEFAULT now()
);
COMMENT ON COLUMN creel._jobs.project IS 'What a worker must have the same: the hash of each file, and the store.';
COMMENT ON COLUMN creel._jobs.alive_until IS 'Workers move it on. Once it has passed, the job holds no source.';

CREATE TABLE creel._job_sources (
    job     bigint REFERENCES creel._jobs ON DELETE CASCADE,
    source  text,
    turn    bigint NOT NULL DEFAULT 0,
    is_held boolean NOT NULL DEFAULT false,
    exit    smallint,
    PRIMARY KEY (job, source)
);
CREATE INDEX ON creel._job_sources (source) WHERE is_held;

-- Any role that uses this schema asks whether a source is held, whenever its grants were made.
GRANT SELECT (id, alive_until) ON creel._jobs TO PUBLIC;
GRANT SELECT (job, source, is_held) ON creel._job_sources TO PUBLIC;

CREATE TABLE creel._job_output (
    job    bigint REFERENCES creel._jobs ON DELETE CASCADE,
    number bigint,
    line   text NOT NULL,
    PRIMARY KEY (job, number)
);

CREATE UNLOGGED TABLE creel._job_progress (
    job   bigint REFERENCES creel._jobs ON DELETE CASCADE,
    task  text,
    done  bigint NOT NULL,
    found bigint,
    PRIMARY KEY (job, task)
);

CREATE UNLOGGED TABLE creel._job_paces (
    job        bigint REFERENCES creel._jobs ON DELETE CASCADE,
    host       text,
    not_before timestamptz NOT NULL,
    gap        interval,
    PRIMARY KEY (job, host)
);

CREATE UNLOGGED TABLE creel._job_given_up (
    job    bigint REFERENCES creel._jobs ON DELETE CASCADE,
    source text,
    host   text,
    why    text NOT NULL,
    PRIMARY KEY (job, source, host)
);

CREATE UNLOGGED TABLE creel._job_parcels (
    job      bigint REFERENCES creel._jobs ON DELETE CASCADE,
    id       bigint,
    pages    bytea NOT NULL,
    readings bytea,
    PRIMARY KEY (job, id)
);
