-- Times are Unix milliseconds, and 0 or '' means unset. Free text and JSON are
-- BLOBs, because PostgreSQL's TEXT cannot hold a NUL.

CREATE TABLE nodes (
    id             TEXT PRIMARY KEY,
    instance_id    TEXT NOT NULL,
    boot           INTEGER NOT NULL,
    max_concurrent INTEGER NOT NULL,
    registered_at  INTEGER NOT NULL,
    last_seen_at   INTEGER NOT NULL,
    expires_at     INTEGER NOT NULL,
    revision       INTEGER NOT NULL DEFAULT 0, -- changes whenever the profile does
    profile        BLOB NOT NULL
) STRICT;

-- An index over the profiles, to find a target without reading every node.
CREATE TABLE agents (
    node_id    TEXT NOT NULL,
    agent_ref  TEXT NOT NULL,
    diagnostic INTEGER NOT NULL,
    PRIMARY KEY (node_id, agent_ref)
) STRICT;
CREATE INDEX agents_by_name ON agents (agent_ref, node_id);
CREATE INDEX agents_by_kind ON agents (diagnostic, node_id, agent_ref);

-- Another, of the nodes that are in each pool.
CREATE TABLE capabilities (
    capability TEXT NOT NULL,
    node_id    TEXT NOT NULL,
    PRIMARY KEY (capability, node_id)
) STRICT;
CREATE INDEX capabilities_by_node ON capabilities (node_id);

-- What changes while a dispatch runs. It is rewritten for every batch of
-- events, so the prompt lives in requests.
CREATE TABLE dispatches (
    seq              INTEGER PRIMARY KEY,
    id               TEXT NOT NULL UNIQUE,
    owner            TEXT NOT NULL,
    node_id          TEXT NOT NULL, -- '*' until pooled work is assigned
    pool             TEXT NOT NULL DEFAULT '',
    agent_ref        TEXT NOT NULL DEFAULT '', -- that pooled work is assigned to
    queue            TEXT NOT NULL DEFAULT '', -- the node that may claim it, or '*' for any in its pool
    lane             TEXT NOT NULL DEFAULT '', -- its owner, and what it asks of an agent
    behind           INTEGER NOT NULL DEFAULT 0, -- 1 until the earlier turns of its context have ended
    priority         INTEGER NOT NULL DEFAULT 0,
    start_by         INTEGER NOT NULL DEFAULT 0,
    parent_id        TEXT NOT NULL DEFAULT '',
    task_id          TEXT NOT NULL DEFAULT '',
    holder           TEXT NOT NULL DEFAULT '', -- the kind and the id of a run or the like, joined by a colon
    idempotency_key  TEXT NOT NULL,
    context_key      TEXT NOT NULL DEFAULT '', -- a hash of the owner, the target and the context id
    created_at       INTEGER NOT NULL,
    max_attempts     INTEGER NOT NULL,
    status           TEXT NOT NULL DEFAULT 'pending',
    session_id       TEXT NOT NULL,
    attempt          INTEGER NOT NULL DEFAULT 0,
    claimed_by       TEXT NOT NULL DEFAULT '',
    claim_tokens     TEXT NOT NULL DEFAULT '', -- of all attempts, joined by commas
    claimed_at       INTEGER NOT NULL DEFAULT 0,
    claim_renewed_at INTEGER NOT NULL DEFAULT 0,
    claim_expires_at INTEGER NOT NULL DEFAULT 0,
    reported_events  INTEGER NOT NULL DEFAULT 0,
    reported_bytes   INTEGER NOT NULL DEFAULT 0,
    last_event       INTEGER NOT NULL DEFAULT 0,
    updated_at       INTEGER NOT NULL,
    has_push         INTEGER NOT NULL DEFAULT 0, -- spares the others a look at pushes
    exchange         BLOB, -- the open asks and the count of steers
    spending         BLOB, -- the known usage of each attempt
    latest_progress  BLOB,
    outcome          BLOB
) STRICT;
CREATE UNIQUE INDEX dispatches_by_key ON dispatches (owner, idempotency_key) WHERE idempotency_key <> '';
-- Each filter of a list has one index, with the columns joined into one key.
CREATE INDEX dispatches_by_owner ON dispatches (owner, seq);
CREATE INDEX dispatches_by_node ON dispatches (node_id, seq);
CREATE INDEX dispatches_by_owner_node ON dispatches ((owner || ' ' || node_id), seq);
-- The rest stay small however much work has completed.
CREATE INDEX dispatches_pending ON dispatches (queue, behind, lane, (-priority), seq) WHERE status = 'pending';
CREATE INDEX dispatches_claimed ON dispatches (node_id, id, owner) WHERE status = 'claimed';
CREATE INDEX dispatches_by_deadline ON dispatches (start_by) WHERE start_by > 0 AND attempt = 0 AND status || '' = 'pending';
CREATE INDEX dispatches_by_parent ON dispatches (parent_id)
    WHERE parent_id <> '' AND (status = 'pending' OR status = 'claimed');
CREATE INDEX dispatches_by_task ON dispatches (task_id, seq) WHERE task_id <> '';
CREATE INDEX dispatches_by_context ON dispatches (context_key, seq)
    WHERE context_key <> '' AND (status = 'pending' OR status = 'claimed');
CREATE INDEX dispatches_unsuccessful ON dispatches (status, seq) WHERE status = 'failed' OR status = 'cancelled';
CREATE INDEX dispatches_unsuccessful_by_owner ON dispatches ((status || ' ' || owner), seq)
    WHERE status = 'failed' OR status = 'cancelled';
CREATE INDEX dispatches_unsuccessful_by_node ON dispatches ((status || ' ' || node_id), seq)
    WHERE status = 'failed' OR status = 'cancelled';
CREATE INDEX dispatches_unsuccessful_by_owner_node ON dispatches ((status || ' ' || owner || ' ' || node_id), seq)
    WHERE status = 'failed' OR status = 'cancelled';
-- Every claim leaves dead entries in those indexes, so vacuum must not wait for
-- a fifth of the table to change.
-- postgres: ALTER TABLE dispatches SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_index_cleanup = true);

CREATE TABLE requests (
    dispatch               INTEGER PRIMARY KEY,
    target                 TEXT NOT NULL,
    participant_binding_id TEXT NOT NULL,
    workspace_alias        TEXT NOT NULL,
    agent_preset           TEXT NOT NULL,
    context_id             TEXT NOT NULL,
    context_workspace      TEXT NOT NULL DEFAULT '', -- with a context: workspace_alias, or the target's default
    session_id             TEXT NOT NULL DEFAULT '', -- as asked for; the dispatch has the one that was used
    terms                  BLOB, -- priority, limits and the like, if there are any
    prompt                 BLOB NOT NULL,
    metadata               BLOB
) STRICT;

-- One row holds the run of events that one commit appended, as a JSON array.
CREATE TABLE events (
    dispatch   INTEGER NOT NULL,
    last_event INTEGER NOT NULL,
    body       BLOB NOT NULL,
    PRIMARY KEY (dispatch, last_event)
) STRICT;

CREATE TABLE progress (
    dispatch INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    body     BLOB NOT NULL,
    PRIMARY KEY (dispatch, attempt, sequence)
) STRICT;

-- Questions and tool permissions. One changes only under its dispatch's lock.
CREATE TABLE asks (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    dispatch   INTEGER NOT NULL,
    attempt    INTEGER NOT NULL,
    request_id TEXT NOT NULL, -- the worker's id for it, which differs if it was asked anew
    owner      TEXT NOT NULL,
    context_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    status     TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    digest     TEXT NOT NULL, -- of the policy and the inquiry
    state      BLOB NOT NULL, -- all but the inquiry
    inquiry    BLOB NOT NULL
) STRICT;
CREATE INDEX asks_by_request ON asks (dispatch, attempt, request_id, seq);
CREATE INDEX asks_by_owner ON asks (owner, seq);
CREATE INDEX asks_open ON asks (owner, context_id) WHERE status = 'open';
CREATE INDEX asks_due ON asks (expires_at) WHERE status = 'open';

-- What callers said to working agents: each settled an ask, or is a steer.
CREATE TABLE replies (
    seq             INTEGER PRIMARY KEY,
    dispatch        INTEGER NOT NULL,
    event           INTEGER NOT NULL,
    sender          TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    digest          TEXT NOT NULL,
    ask_id          TEXT NOT NULL,
    steer           BLOB
) STRICT;
CREATE INDEX replies_by_dispatch ON replies (dispatch, event);
CREATE UNIQUE INDEX replies_by_key ON replies (sender, idempotency_key) WHERE idempotency_key <> '';

-- Who may resume an agent session: the owner of the first dispatch it served.
CREATE TABLE sessions (
    node_id    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    owner      TEXT NOT NULL,
    results    INTEGER NOT NULL DEFAULT 1, -- that name it, and have not been pruned
    PRIMARY KEY (node_id, session_id)
) STRICT;
CREATE INDEX sessions_unused ON sessions (session_id) WHERE results = 0;

-- The session that a context's next dispatch to a workspace continues.
CREATE TABLE contexts (
    key          TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    owner        TEXT NOT NULL,
    context_id   TEXT NOT NULL,
    target       TEXT NOT NULL,
    session_id   TEXT NOT NULL,
    last_used_at INTEGER NOT NULL,
    PRIMARY KEY (key, workspace)
) STRICT;
CREATE INDEX contexts_by_id ON contexts (context_id);
CREATE INDEX contexts_by_use ON contexts (last_used_at);

CREATE TABLE deliveries (
    seq              INTEGER PRIMARY KEY,
    id               TEXT NOT NULL UNIQUE,
    dispatch_id      TEXT NOT NULL UNIQUE,
    node_id          TEXT NOT NULL,
    created_at       INTEGER NOT NULL,
    status           TEXT NOT NULL DEFAULT 'pending',
    attempt          INTEGER NOT NULL DEFAULT 0,
    claimed_by       TEXT NOT NULL DEFAULT '',
    claim_token      TEXT NOT NULL DEFAULT '',
    claim_expires_at INTEGER NOT NULL DEFAULT 0,
    next_attempt_at  INTEGER NOT NULL,
    updated_at       INTEGER NOT NULL,
    error            BLOB,
    receipt          BLOB,
    payload          BLOB NOT NULL
) STRICT;
-- Without status in its key, the first would lose to the second in the planners.
CREATE INDEX deliveries_pending ON deliveries (node_id, status, seq) WHERE status = 'pending';
CREATE INDEX deliveries_by_status ON deliveries (status, seq);

-- Unlike a delivery, a push is sent by a server, and a dispatch may have several.
CREATE TABLE pushes (
    dispatch_id TEXT NOT NULL,
    id          TEXT NOT NULL,
    owner       TEXT NOT NULL,
    status      TEXT NOT NULL DEFAULT 'waiting', -- then 'due' and 'done', for each ask and for the end
    due_at      INTEGER NOT NULL DEFAULT 0,
    attempt     INTEGER NOT NULL DEFAULT 0,
    claim       TEXT NOT NULL DEFAULT '',
    receiver    BLOB NOT NULL,
    bodies      BLOB NOT NULL,
    PRIMARY KEY (dispatch_id, id)
) STRICT;
CREATE INDEX pushes_due ON pushes (owner, due_at) WHERE status = 'due';

CREATE TABLE credentials (
    seq          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    token_hash   TEXT NOT NULL UNIQUE, -- SHA-256, in hex
    node_id      TEXT NOT NULL,
    client       TEXT NOT NULL,
    scopes       TEXT NOT NULL, -- joined by spaces
    targets      TEXT NOT NULL, -- joined by spaces
    label        TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    last_used_at INTEGER NOT NULL DEFAULT 0,
    rotated_at   INTEGER NOT NULL DEFAULT 0,
    revoked_at   INTEGER NOT NULL DEFAULT 0,
    changed_at   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX credentials_by_node ON credentials (node_id, seq);
CREATE INDEX credentials_by_change ON credentials (changed_at);

CREATE TABLE users (
    username      TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    created_at    INTEGER NOT NULL,
    password_hash TEXT NOT NULL -- Argon2id, as a PHC string
) STRICT;

-- People's sessions with the dashboard.
CREATE TABLE sign_ins (
    seq         INTEGER PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE, -- SHA-256, in hex
    username    TEXT NOT NULL,
    expires_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX sign_ins_by_user ON sign_ins (username, seq);

-- The codes of first-run links. They count only while there is no user.
CREATE TABLE setup_codes (
    code_hash  TEXT PRIMARY KEY, -- SHA-256, in hex
    expires_at INTEGER NOT NULL
) STRICT;

-- The last day's minutes in which an owner's work changed. The owner '' is everyone.
CREATE TABLE samples (
    owner          TEXT NOT NULL,
    at             INTEGER NOT NULL,
    pending_before INTEGER NOT NULL, -- which holds for the quiet minutes before this one
    pending_peak   INTEGER NOT NULL,
    completed      INTEGER NOT NULL,
    failed         INTEGER NOT NULL,
    cancelled      INTEGER NOT NULL,
    PRIMARY KEY (owner, at)
) STRICT;
CREATE INDEX samples_by_time ON samples (at);

-- How many dispatches of each owner were pending at the latest sample, if any were.
CREATE TABLE depths (
    owner   TEXT PRIMARY KEY,
    pending INTEGER NOT NULL
) STRICT;

-- One row: the dispatches up to this one ended before since, and are in the samples.
CREATE TABLE sampled (
    id          INTEGER PRIMARY KEY,
    dispatch_id TEXT NOT NULL,
    since       INTEGER NOT NULL
) STRICT;

CREATE TABLE audit (
    seq     INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    details BLOB NOT NULL
) STRICT;

-- One row, rewritten to find out whether a store that failed takes writes again.
CREATE TABLE probe (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT;
