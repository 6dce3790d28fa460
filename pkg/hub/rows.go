package hub

import (
	"cmp"
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file moves dispatches between their tables, records and the wire.

// The columns of dispatches d and requests r, in the order of [record.fields] and [job.scanAfter].
const (
	stateColumns = `d.seq, d.id, d.owner, d.node_id, d.idempotency_key, d.context_key, d.created_at, d.max_attempts,
		d.task_id, d.holder, d.pool, d.agent_ref, d.queue, d.behind, d.status,
		d.session_id, d.attempt, d.claimed_by, d.claim_tokens, d.claimed_at, d.claim_renewed_at, d.claim_expires_at,
		d.reported_events, d.reported_bytes, d.last_event, d.updated_at, d.has_push, d.exchange, d.spending, d.latest_progress`
	recordColumns  = stateColumns + `, d.outcome`
	routingColumns = `r.target, d.task_id, r.participant_binding_id, r.workspace_alias, r.agent_preset, r.context_id, r.terms`
	requestColumns = routingColumns + `, r.prompt, r.metadata`

	withRequests  = ` FROM dispatches d JOIN requests r ON r.dispatch = d.seq`
	selectRecords = `SELECT ` + recordColumns + ` FROM dispatches d`
	// seqOfID stands for a dispatch's seq outside a transaction, since SQLite may
	// give the seq of a pruned dispatch to a new one.
	seqOfID          = `(SELECT seq FROM dispatches WHERE id = ?)`
	selectDispatches = `SELECT ` + recordColumns + `, ` + requestColumns + withRequests
)

var (
	selectRecord   = store.SQL(selectRecords + ` WHERE d.id = ?`)
	selectDispatch = store.SQL(selectDispatches + ` WHERE d.id = ?`)
	selectRequest  = store.SQL(`SELECT ` + requestColumns + withRequests + ` WHERE d.id = ?`)

	updateRecord = store.SQL(`UPDATE dispatches SET status = ?, session_id = ?, attempt = ?, claimed_by = ?,
		claim_tokens = ?, claimed_at = ?, claim_renewed_at = ?, claim_expires_at = ?, reported_events = ?,
		reported_bytes = ?, last_event = ?, updated_at = ?, exchange = ?, spending = ?, latest_progress = ?, outcome = ? WHERE seq = ?`).Bulk()
	updateRecordQuietly = updateRecord.Quiet()

	insertEvents   = store.SQL(`INSERT INTO events (dispatch, last_event, body) VALUES (?, ?, ?)`).Bulk()
	insertProgress = store.SQL(`INSERT INTO progress (dispatch, attempt, sequence, body) VALUES (?, ?, ?, ?)`)
)

func (r *record) fields() []any {
	return []any{
		&r.seq, &r.id, &r.owner, &r.nodeID, &r.key, &r.contextKey, (*int64)(&r.createdAt), &r.maxAttempts,
		&r.taskID, &r.holder, &r.pool, &r.agentRef, &r.queue, &r.behind, (*string)(&r.status),
		&r.sessionID, &r.attempt, &r.claimedBy, &r.claimTokens, (*int64)(&r.claimedAt), (*int64)(&r.claimRenewedAt),
		(*int64)(&r.claimExpiresAt), &r.reportedEvents, &r.reportedBytes, &r.lastEvent, (*int64)(&r.updatedAt),
		&r.hasPush, &r.exchanged, &r.spending, &r.latestProgress, &r.outcome,
	}
}

func (r *record) scan(row store.Row) error { return row.Scan(r.fields()...) }

// appendRows collects the rows of a result, each scanned into a new T.
func appendRows[T any, P interface {
	*T
	scan(store.Row) error
}](all *[]P) store.ScanFunc {
	return func(row store.Row) error {
		next := P(new(T))
		*all = append(*all, next)
		return next.scan(row)
	}
}

// job is a dispatch's record together with its request.
type job struct {
	*record
	request agora.Request
	brief   bool // leave out the open ask
	// within limits pooled work to the targets of the token that sent it.
	within []string

	// Only to store a new request.
	contextWorkspace string
	aliasIsLabel     bool // its node has no workspaces
}

func newJob() *job { return &job{record: &record{}} }

func (j *job) scan(row store.Row) error { return j.scanAfter(row, j.fields()) }

func (j *job) scanRequest(row store.Row) error { return j.scanAfter(row, nil) }

// scanAfter scans the leading fields and then requestColumns.
func (j *job) scanAfter(row store.Row, leading []any) error {
	var terms, prompt []byte
	q := &j.request
	err := row.Scan(append(leading, &q.RuntimeTargetRef, (*string)(&q.TaskID), (*string)(&q.ParticipantBindingID),
		(*string)(&q.WorkspaceAlias), (*string)(&q.AgentPreset), (*string)(&q.ContextID), &terms, &prompt, (*[]byte)(&q.Metadata))...)
	q.Prompt = string(prompt)
	return cmp.Or(err, j.decodeTerms(j.id, terms))
}

func (j *job) size() int {
	size := len(j.request.Prompt) + len(j.request.Metadata) + len(j.outcome)
	if oldest := j.oldestAsk(); oldest != nil && !j.brief {
		size += oldest.Size
	}
	return size
}

// save stores what the commit changed and hands the records to their readers. They
// must not change afterwards. Each step takes them all, so that it can go in bulk.
func (h *Hub) save(tx *store.Tx, records ...*record) {
	for _, step := range [...]func(*store.Tx, *record){saveRow, h.saveEvents, h.saveEffects} {
		for _, r := range records {
			if r.dirty {
				step(tx, r)
			}
		}
	}
}

func saveRow(tx *store.Tx, r *record) {
	update := updateRecord
	if r.onlyTalked(tx.Now()) {
		update = updateRecordQuietly
	}
	tx.Exec(update, string(r.status), r.sessionID, int64(r.attempt), r.claimedBy,
		r.claimTokens, int64(r.claimedAt), int64(r.claimRenewedAt), int64(r.claimExpiresAt), r.reportedEvents,
		int64(r.reportedBytes), r.lastEvent, int64(r.updatedAt), r.exchanged, r.spending, r.latestProgress, r.outcome, r.seq)
}

// onlyTalked reports whether all that the commit does to r is to log what its agent says and calls.
func (r *record) onlyTalked(now agora.Time) bool {
	for i := range r.events {
		switch r.events[i].Type {
		case agora.EventText, agora.EventThinking, agora.EventToolCall, agora.EventToolResult, agora.EventTurnStart, agora.EventTurnEnd:
		default:
			return false
		}
	}
	return len(r.events) > 0 && r.claimRenewedAt < now
}

func (h *Hub) saveEffects(tx *store.Tx, r *record) {
	h.running.note(tx, r)
	for _, p := range r.newProgress {
		tx.Exec(insertProgress, r.seq, p.Attempt, p.Sequence, []byte(agora.ObjectOf(p)))
	}
	saveSettled(tx, r)
	releasePushes(tx, r)
	if r.wakesNode || (r.attempt > 0 && r.status.Terminal()) { // the second may have held a workspace without a lease
		h.makeWay(tx, r)
	}
}

func (h *Hub) saveEvents(tx *store.Tx, r *record) {
	if len(r.events) == 0 {
		return
	}
	body, err := agora.EncodeJSON(r.events)
	if err != nil {
		panic(err) // every event was validated
	}
	tx.Exec(insertEvents, r.seq, r.lastEvent, body)
	const recordBytes = 512
	tx.Publish(r.id, r, recordBytes+len(body)+len(r.outcome))
	if h.observer != nil {
		tx.OnCommit(func() { r.observe(h.observer) })
	}
}

func (r *record) currentOutcome() (agora.Outcome, error) {
	var o agora.Outcome
	if r.decoded != nil {
		o = *r.decoded
	} else if len(r.outcome) > 0 {
		if err := agora.DecodeJSON(r.outcome, &o); err != nil {
			return o, Damaged("the outcome of "+r.id, err)
		}
	}
	o.Status, o.SessionID = r.status, agora.Optional(r.sessionID)
	return o, nil
}

// Damaged is the error for a stored value that cannot be decoded. It does not
// wrap its cause, which would read as the caller's bad input.
func Damaged(what string, cause error) error {
	return fmt.Errorf("%s is damaged in the store: %s", what, cause.Error())
}

// dispatch returns the wire form, without the claim token.
func (j *job) dispatch() (agora.Dispatch, error) {
	outcome, err := j.currentOutcome()
	d := agora.Dispatch{
		ID: j.id, NodeID: j.nodeID, Owner: j.owner, Request: j.request, Outcome: outcome,
		Attempt: j.attempt, ClaimedBy: agora.Optional(j.claimedBy), ClaimExpiresAt: j.claimExpiresAt,
		ClaimedAt: j.claimedAt, ClaimRenewedAt: j.claimRenewedAt, LatestProgress: j.progress(),
		LastEvent: j.lastEvent, CreatedAt: j.createdAt, UpdatedAt: j.updatedAt,
	}
	d.IdempotencyKey, d.MaxAttempts = agora.Optional(j.key), j.maxAttempts
	d.Waiting, d.Spent = j.awaited(), j.spent()
	if j.pool != "" {
		d.Pool = j.pool
		d.NodeID, d.RuntimeTargetRef = j.assignment()
	}
	if j.status == agora.Pending {
		d.ClaimedBy = ""
	}
	if d.LatestProgress != nil {
		d.ProgressUpdatedAt = d.LatestProgress.CreatedAt
	}
	if j.status.Terminal() {
		d.CompletedAt = j.updatedAt
	}
	return d, err
}

// claimed returns the wire form for the attempt's own worker.
func (j *job) claimed() (agora.Dispatch, error) {
	d, err := j.dispatch()
	d.ClaimToken = agora.Optional(j.token())
	return d, err
}

// withRequest pairs r with its request, or if brief, with neither that nor its outcome.
func withRequest(q store.Querier, r record, brief bool) (*job, error) {
	j := &job{record: &r}
	if brief {
		r.outcome, r.decoded = nil, nil
		return j, nil
	}
	return j, q.Query(selectRequest, j.scanRequest, r.id)
}
