-- A run is rewritten at each step, so this row holds only its brief form. The
-- members' results stay on their dispatches, which are kept as long as it is.
CREATE TABLE runs (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    owner           TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    status          TEXT NOT NULL,
    deadline_at     INTEGER NOT NULL,
    completed_at    INTEGER NOT NULL DEFAULT 0,
    state           BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_key ON runs (owner, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX runs_by_owner ON runs (owner, seq);
CREATE INDEX runs_by_status ON runs (status, seq);
CREATE INDEX runs_by_owner_status ON runs (owner, status, seq);
CREATE INDEX runs_by_end ON runs (completed_at, deadline_at);

-- What is large in a run: its request, and its synthesis after each round.
CREATE TABLE run_parts (
    run  INTEGER NOT NULL,
    name TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;
