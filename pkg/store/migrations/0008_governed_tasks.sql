CREATE TABLE governed_tasks (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    owner       TEXT NOT NULL,
    session_id  TEXT NOT NULL,
    node_id     TEXT NOT NULL,
    root        TEXT NOT NULL,
    status      TEXT NOT NULL,
    wants_lease INTEGER NOT NULL, -- 1 while a step waits for one
    ended_at    INTEGER NOT NULL,
    body        BLOB NOT NULL, -- an agora.GovernedTask, as lists show it
    state       BLOB NOT NULL
) STRICT;
CREATE INDEX governed_tasks_by_name ON governed_tasks (name, seq);
CREATE INDEX governed_tasks_by_owner ON governed_tasks (owner, seq);
CREATE INDEX governed_tasks_by_root ON governed_tasks (root, seq);
CREATE INDEX governed_tasks_by_status ON governed_tasks (status, seq);
CREATE INDEX governed_tasks_waiting ON governed_tasks (node_id, root, seq) WHERE wants_lease = 1;
CREATE INDEX governed_tasks_ended ON governed_tasks (ended_at) WHERE ended_at > 0;
