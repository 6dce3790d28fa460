package coord

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// record is a run as it is stored: brief, so that the cost of a step does not
// depend on the prompt or the answers. Those are read only when they are needed.
type record struct {
	seq       int64 // 0 if there is no such run
	agora.Run `json:"run"`
	// Who is the caller that started it, whose rights round two has too.
	Who      agora.Principal `json:"who"`
	ParentID string          `json:"parent_id,omitzero"`
}

const selectRecords = `SELECT seq, state FROM runs`

var (
	selectRecord = store.SQL(selectRecords + ` WHERE id = ?`)
	insertRun    = store.SQL(`INSERT INTO runs (id, owner, idempotency_key, status, deadline_at, state) VALUES (?, ?, ?, ?, ?, ?)`)
	updateRun    = store.SQL(`UPDATE runs SET status = ?, completed_at = ?, state = ? WHERE seq = ?`)
	insertPart   = store.SQL(`INSERT INTO run_parts (run, name, body) VALUES (?, ?, ?)`)
	selectPart   = store.SQL(`SELECT body FROM run_parts WHERE run = ? AND name = ?`)
)

// A run's parts are its request, and its synthesis as it stood in each status.
// None ever changes, so a reader needs no snapshot to find those of its record.
const requestPart = "request"

func synthesisPart(status agora.RunStatus) string { return "synthesis " + string(status) }

func readRecord(q store.Querier, id string) (*record, error) {
	r := &record{}
	return r, q.Query(selectRecord, r.scan, id)
}

func (r *record) scan(row store.Row) error { return rows.Into(r, &r.seq)(row) }

func (r *record) isLive() bool { return r.seq != 0 && !r.Status.Terminal() }

func (r record) encode() []byte {
	r.Run = brief(r.Run)
	return rows.Body(r)
}

func (r *record) insert(tx *store.Tx) error {
	tx.Insert(insertRun, &r.seq, r.ID, r.Owner, string(r.IdempotencyKey), string(r.Status), int64(r.DeadlineAt), r.encode())
	if err := tx.Sync(); err != nil {
		return err
	}
	r.savePart(tx, requestPart, r.RunRequest)
	return nil
}

// save stores a step, and wakes those who wait for one.
func (r *record) save(tx *store.Tx) {
	r.Version, r.UpdatedAt = r.Version+1, tx.Now()
	r.Usage, r.KnownUsage = wholeUsage(r.Members), knownUsage(r.Members)
	tx.Exec(updateRun, string(r.Status), int64(r.CompletedAt), r.encode(), r.seq)
	tx.Publish(r.ID, nil, 0)
}

func (r *record) savePart(tx *store.Tx, name string, v any) {
	tx.Exec(insertPart, r.seq, name, rows.Body(v))
}

// readPart returns the size of the part.
func (r *record) readPart(q store.Querier, name string, into any) (int, error) {
	var body []byte
	if err := q.Query(selectPart, store.Into(&body), r.seq, name); err != nil {
		return 0, err
	} else if body == nil {
		return 0, errNoRun(r.ID) // pruned a moment ago
	}
	return len(body), rows.Decode(body, into)
}

// brief returns run as [agora.RunListParams.Brief] describes.
func brief(run agora.Run) agora.Run {
	run.Prompt, run.Metadata = agora.Clip(run.Prompt, agora.BriefPromptBytes), nil
	run.Members = slices.Clone(run.Members)
	for i := range run.Members {
		run.Members[i].ResultEnvelope = nil
	}
	if s := run.Synthesis; s != nil {
		run.Synthesis = &agora.Synthesis{Verified: s.Verified, UnverifiedReason: s.UnverifiedReason, InformationGain: s.InformationGain}
	}
	return run
}

func errNoRun(id string) error { return agora.Errorf(agora.ErrNotFound, "there is no run %s", id) }
