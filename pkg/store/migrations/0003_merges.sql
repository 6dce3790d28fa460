-- The columns between id and executor are for finding a proposal.
CREATE TABLE merges (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    owner       TEXT NOT NULL,
    task_id     TEXT NOT NULL,
    project_id  TEXT NOT NULL,
    status      TEXT NOT NULL,
    ended_at    INTEGER NOT NULL DEFAULT 0,
    executor    TEXT NOT NULL DEFAULT '', -- of the latest claim
    claim_token TEXT NOT NULL DEFAULT '',
    lease_until INTEGER NOT NULL DEFAULT 0, -- while it is merging
    body        BLOB NOT NULL -- an agora.Merge
) STRICT;
CREATE INDEX merges_by_owner ON merges (owner, seq);
CREATE INDEX merges_by_task ON merges (task_id, seq);
CREATE INDEX merges_by_project ON merges (project_id, seq);
CREATE INDEX merges_by_status ON merges (status, seq);
CREATE INDEX merges_by_owner_status ON merges (owner, status, seq);
CREATE INDEX merges_leased ON merges (lease_until) WHERE lease_until > 0;
CREATE INDEX merges_ended ON merges (ended_at) WHERE ended_at > 0;

-- The one revision that an artifact vouches for. A row stays as long as its artifact.
CREATE TABLE validations (
    artifact_id   TEXT PRIMARY KEY,
    head_revision TEXT NOT NULL
) STRICT;
