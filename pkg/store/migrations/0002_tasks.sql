-- The columns beside body are for finding a task.
CREATE TABLE tasks (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    owner           TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    project_id      TEXT NOT NULL,
    state           TEXT NOT NULL DEFAULT 'active',
    awaits_human    INTEGER NOT NULL DEFAULT 0,
    due_at          INTEGER NOT NULL DEFAULT 0, -- of an auto_timeout gate whose clock runs
    ended_at        INTEGER NOT NULL DEFAULT 0,
    body            BLOB -- an agora.Task
) STRICT;
CREATE UNIQUE INDEX tasks_by_key ON tasks (owner, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX tasks_by_owner ON tasks (owner, seq);
CREATE INDEX tasks_by_state ON tasks (state, seq);
CREATE INDEX tasks_by_owner_state ON tasks (owner, state, seq);
CREATE INDEX tasks_by_project ON tasks (project_id, seq);
CREATE INDEX tasks_by_owner_project ON tasks (owner, project_id, seq);
CREATE INDEX tasks_awaiting ON tasks (awaits_human, seq);
CREATE INDEX tasks_awaiting_by_owner ON tasks (owner, awaits_human, seq);
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at > 0;
CREATE INDEX tasks_ended ON tasks (ended_at) WHERE ended_at > 0;

CREATE TABLE task_log (
    seq   INTEGER PRIMARY KEY,
    task  INTEGER NOT NULL,
    owner TEXT NOT NULL, -- of the task
    kind  TEXT NOT NULL,
    body  BLOB NOT NULL -- an agora.FlowEntry
) STRICT;
CREATE INDEX task_log_by_task ON task_log (task, seq);
CREATE INDEX task_decisions ON task_log (kind, seq) WHERE kind = 'decision';
CREATE INDEX task_decisions_by_owner ON task_log (owner, seq) WHERE kind = 'decision';

-- The dispatches made for tasks. A row outlives the pruning of its dispatch.
CREATE TABLE subtasks (
    seq         INTEGER PRIMARY KEY,
    dispatch_id TEXT NOT NULL UNIQUE,
    task        INTEGER NOT NULL,
    visit       INTEGER NOT NULL,
    stage_id    TEXT NOT NULL,
    target      TEXT NOT NULL,
    participant TEXT NOT NULL,
    holder      TEXT NOT NULL, -- the run that made it, if one did
    digest      TEXT NOT NULL, -- of the prompt, to know a retry by
    status      TEXT NOT NULL DEFAULT 'in_progress',
    blocks      INTEGER NOT NULL DEFAULT 0, -- 1 for a failure that is neither accepted nor made good
    created_at  INTEGER NOT NULL,
    done_at     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX subtasks_by_task ON subtasks (task, seq);
CREATE INDEX subtasks_unfinished ON subtasks (task, visit) WHERE status = 'in_progress';
CREATE INDEX subtasks_blocking ON subtasks (task, visit, digest) WHERE blocks = 1;
CREATE INDEX subtasks_by_holder ON subtasks (holder) WHERE holder <> '';
CREATE INDEX subtasks_by_participant ON subtasks (participant, seq) WHERE participant <> '';

CREATE TABLE session_bindings (
    task        INTEGER NOT NULL,
    participant TEXT NOT NULL,
    body        BLOB NOT NULL, -- an agora.SessionBinding
    PRIMARY KEY (task, participant)
) STRICT;
