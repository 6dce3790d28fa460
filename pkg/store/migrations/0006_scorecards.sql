-- One running aggregate per agent and task type. It outlives the runs behind it.
CREATE TABLE scorecards (
    target_ref TEXT NOT NULL,
    task_type  TEXT NOT NULL,
    shortfall  INTEGER NOT NULL, -- of its score from 100, in hundredths
    tally      BLOB NOT NULL,
    PRIMARY KEY (target_ref, task_type)
) STRICT;
CREATE INDEX scorecards_by_score ON scorecards (shortfall, target_ref, task_type);
CREATE INDEX scorecards_by_type ON scorecards (task_type, shortfall, target_ref);
