-- The bytes of artifacts, once for each hash.
CREATE TABLE artifact_contents (
    sha256  TEXT PRIMARY KEY,
    content BLOB NOT NULL
) STRICT;

-- Here and below, lists are ordered by seq + 0, so that no planner can walk the
-- primary key instead of the filter's index.
CREATE TABLE artifacts (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    author     TEXT NOT NULL,
    owner_kind TEXT NOT NULL,
    owner_ref  TEXT NOT NULL,
    sha256     TEXT NOT NULL,
    body       BLOB NOT NULL
) STRICT;
CREATE INDEX artifacts_by_hash ON artifacts (sha256);
CREATE INDEX artifacts_by_kind ON artifacts (owner_kind, (seq + 0));
CREATE INDEX artifacts_by_ref ON artifacts (owner_ref, (seq + 0));
CREATE INDEX artifacts_by_author ON artifacts (author, (seq + 0));
CREATE INDEX artifacts_by_author_kind ON artifacts ((author || ' ' || owner_kind), (seq + 0));
CREATE INDEX artifacts_by_author_ref ON artifacts ((author || ' ' || owner_ref), (seq + 0));

CREATE TABLE memories (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    circle     TEXT NOT NULL, -- the author, or 'operators' for the admin and humans
    shelf      TEXT NOT NULL, -- the scope, the visibility, and the label that finds it
    expires_at INTEGER NOT NULL,
    body       BLOB NOT NULL
) STRICT;
CREATE INDEX memories_by_shelf ON memories (shelf, (seq + 0));
CREATE INDEX memories_by_circle ON memories ((circle || ' ' || shelf), (seq + 0));
CREATE INDEX memories_due ON memories (expires_at) WHERE expires_at > 0;
