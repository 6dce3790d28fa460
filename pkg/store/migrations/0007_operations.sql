CREATE TABLE operations (
    seq          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    owner        TEXT NOT NULL,
    session_id   TEXT NOT NULL,
    node_id      TEXT NOT NULL,
    root         TEXT NOT NULL,
    idle_since   INTEGER NOT NULL, -- its last change, or 0 while its task is open
    body         BLOB NOT NULL, -- an agora.Operation
    project_file BLOB NOT NULL
) STRICT;
CREATE INDEX operations_by_session ON operations (owner, session_id, seq);
CREATE INDEX operations_idle ON operations (idle_since);

-- Assessments that came to a task. They outlast their operation, so that a fresh
-- one cannot take the same paths in a lower mode without asking.
CREATE TABLE escalations (
    operation_id   TEXT NOT NULL,
    assessment_ref TEXT NOT NULL,
    owner          TEXT NOT NULL,
    session_id     TEXT NOT NULL,
    node_id        TEXT NOT NULL,
    root           TEXT NOT NULL,
    mode           TEXT NOT NULL,
    paths          BLOB NOT NULL,
    lapses_at      INTEGER NOT NULL,
    PRIMARY KEY (operation_id, assessment_ref)
) STRICT;
CREATE INDEX escalations_by_session ON escalations (owner, session_id, lapses_at);

CREATE TABLE consents (
    seq          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    owner        TEXT NOT NULL,
    operation_id TEXT NOT NULL,
    status       TEXT NOT NULL,
    body         BLOB NOT NULL -- an agora.Consent
) STRICT;
CREATE INDEX consents_by_operation ON consents (operation_id, seq);
CREATE INDEX consents_by_owner ON consents (owner, seq);
CREATE INDEX consents_by_status ON consents (status, seq);

CREATE TABLE leases (
    seq          INTEGER PRIMARY KEY,
    operation_id TEXT NOT NULL,
    step_id      TEXT NOT NULL, -- empty for a direct edit
    owner        TEXT NOT NULL,
    node_id      TEXT NOT NULL,
    root         TEXT NOT NULL,
    expires_at   INTEGER NOT NULL, -- 0 for a step
    body         BLOB NOT NULL -- an agora.Lease
) STRICT;
CREATE UNIQUE INDEX leases_by_holder ON leases (operation_id, step_id);
CREATE INDEX leases_by_checkout ON leases (node_id, root);
CREATE INDEX leases_expiring ON leases (expires_at) WHERE expires_at > 0;

CREATE TABLE govern_events (
    seq          INTEGER PRIMARY KEY,
    owner        TEXT NOT NULL,
    project_id   TEXT NOT NULL,
    node_id      TEXT NOT NULL,
    root         TEXT NOT NULL,
    operation_id TEXT NOT NULL,
    task_id      TEXT NOT NULL,
    body         BLOB NOT NULL -- an agora.GovernEvent
) STRICT;
CREATE INDEX govern_events_by_owner ON govern_events (owner, seq);
CREATE INDEX govern_events_by_project ON govern_events (project_id, seq);
CREATE INDEX govern_events_by_root ON govern_events (root, seq);
CREATE INDEX govern_events_by_operation ON govern_events (operation_id, seq);
CREATE INDEX govern_events_by_task ON govern_events (task_id, seq);
