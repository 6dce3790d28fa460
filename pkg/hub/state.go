package hub

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// This file is the state machine of a dispatch. Its methods touch only the
// record, and one that returns an error has changed nothing unless it says so.

// record is a dispatch's row, together with what the current commit adds to it.
type record struct {
	seq         int64
	id          string
	owner       string
	nodeID      string
	key         string
	contextKey  string
	createdAt   agora.Time
	maxAttempts int
	taskID      string
	holder      string

	pool     string
	agentRef string // of pooled work, which nodeID alone does not place
	queue    string
	behind   int

	status    agora.Status
	sessionID string
	attempt   int
	claimedBy string
	// claimTokens has one entry per attempt. The last is the fence; the others
	// recognise late results, and are marked once one is logged. When the store
	// ends a dispatch itself, it adds a blank last entry.
	claimTokens    string
	claimedAt      agora.Time
	claimRenewedAt agora.Time
	claimExpiresAt agora.Time
	reportedEvents int64
	reportedBytes  int
	lastEvent      int64
	updatedAt      agora.Time
	hasPush        int    // 1 once a push has been set
	latestProgress []byte // an agora.Progress
	exchanged      []byte // an exchange, once there has been an ask or a steer
	spending       []byte // an agora.Usage for each attempt, once one has reported some
	outcome        []byte // an agora.Outcome, once the dispatch has ended

	unstored
}

// unstored is the part of a record that is not in its row.
type unstored struct {
	dirty       bool
	waited      time.Duration // pending, before the attempt that starts
	wakesNode   bool          // the node has new work or a free slot
	justEnded   bool
	justSpent   bool
	events      []agora.Event
	newProgress []agora.Progress
	settled     []openAsk
	decoded     *agora.Outcome // of outcome, where it is at hand
}

// ending is an outcome that is ready to be stored. Encoding it beforehand keeps
// large answers out of the committer's time.
type ending struct {
	agora.Outcome
	encoded []byte
}

func newEnding(o agora.Outcome) *ending { return &ending{o, agora.ObjectOf(o)} }

func (r *record) token() string { return r.claimTokens[strings.LastIndexByte(r.claimTokens, ',')+1:] }

func (r *record) log(now agora.Time, e agora.Event) {
	r.lastEvent++
	e.Seq, e.At, e.Attempt = r.lastEvent, now, cmp.Or(e.Attempt, r.attempt)
	r.events, r.dirty = append(r.events, e), true
}

func (r *record) setStatus(now agora.Time, status agora.Status) {
	if status != agora.Claimed && len(r.exchanged) > 0 {
		r.voidAsks(now, status)
	}
	r.wakesNode = r.wakesNode || r.status == agora.Claimed || (r.contextKey != "" && status.Terminal())
	r.status, r.updatedAt, r.dirty = status, now, true
	if status != agora.Claimed {
		r.claimExpiresAt = 0
	}
}

// start begins a new attempt, which fences the one before.
func (r *record) start(now agora.Time, instanceID string, leaseSeconds int) {
	if r.attempt > 0 {
		r.claimTokens += ","
	}
	r.claimTokens += uuid.NewString()
	r.attempt++
	r.waited = now.Sub(r.updatedAt)
	r.claimedBy, r.claimedAt = instanceID, now
	r.reportedEvents, r.reportedBytes, r.latestProgress = 0, 0, nil
	r.restartExchange()
	r.setStatus(now, agora.Claimed)
	r.renew(now, leaseSeconds)
	r.log(now, agora.Event{Type: agora.EventStarted})
}

func sameToken(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// isLatest reports whether f is the newest attempt's.
func (r *record) isLatest(f agora.Fence) bool {
	return r.nodeID == f.NodeID && r.claimedBy == f.InstanceID && sameToken(r.token(), f.ClaimToken)
}

// checkFence returns [agora.ErrFenced] unless f may still write. The clock has
// no say: an attempt whose lease ran out may go on until it is replaced.
func (r *record) checkFence(f agora.Fence) error {
	switch {
	case r.status.Terminal() && r.nodeID == f.NodeID:
		return agora.Errorf(agora.ErrFenced, "%s is %s", r.id, r.status)
	case !r.isLatest(f):
		return errFenced(f)
	}
	return nil
}

func errFenced(f agora.Fence) error {
	return &agora.Error{Code: agora.ErrFenced, Field: "claim_token", Message: "claim_token is not the current claim on " + f.ID}
}

func (r *record) renew(now agora.Time, leaseSeconds int) {
	if r.status == agora.Pending {
		r.setStatus(now, agora.Claimed)
		r.log(now, agora.Event{Type: agora.EventResumed})
	}
	r.claimRenewedAt, r.claimExpiresAt, r.dirty = now, now.AddSeconds(cmp.Or(leaseSeconds, 120)), true
}

// release takes the lease from a lost attempt. The dispatch waits for another,
// or fails if that was its last.
func (r *record) release(now agora.Time, reason string) {
	switch {
	case r.status != agora.Claimed:
	case r.attempt >= r.maxAttempts:
		r.fail(now, agora.FailAttemptsLost, fmt.Sprintf("attempt %d of %d was lost: %s", r.attempt, r.maxAttempts, reason))
	default:
		r.setStatus(now, agora.Pending)
		r.log(now, agora.Event{Type: agora.EventRequeued, Reason: reason})
	}
}

func (r *record) cancel(now agora.Time, why string) {
	r.abort(now, agora.Outcome{Status: agora.Cancelled, Error: agora.Optional(why)})
}

func (r *record) fail(now agora.Time, reason agora.FailureReason, why string) {
	r.abort(now, agora.Outcome{Status: agora.Failed, Error: agora.Optional(why), Failure: reason.Failure()})
}

// abort ends the dispatch without a worker's result, unless it has ended.
func (r *record) abort(now agora.Time, o agora.Outcome) {
	if !r.status.Terminal() {
		r.claimTokens, r.claimedBy = r.claimTokens+",", ""
		r.finish(now, newEnding(o))
	}
}

// finish ends the dispatch. Its outcome is stored once, in the row, and readers
// of the log attach it to the finished event.
func (r *record) finish(now agora.Time, end *ending) {
	end = r.withSpending(end)
	r.setStatus(now, end.Status)
	r.sessionID = cmp.Or(string(end.SessionID), r.sessionID)
	r.outcome, r.decoded, r.justEnded = end.encoded, &end.Outcome, true
	r.log(now, agora.Event{Type: agora.EventFinished})
}

// report appends those of an attempt's events that are new.
func (r *record) report(now agora.Time, report agora.Report) error {
	if len(report.Events) == 0 {
		return nil
	}
	if report.Offset > r.reportedEvents {
		return agora.Invalidf("offset", "is %d, but the store has only %d events from this attempt", report.Offset, r.reportedEvents)
	}
	fresh := report.Events[min(r.reportedEvents-report.Offset, int64(len(report.Events))):]
	if err := r.charge(eventsSize(fresh)); err != nil {
		return err
	}
	r.reportedEvents += int64(len(fresh))
	r.events = slices.Grow(r.events, len(fresh)+1)
	for _, e := range fresh {
		e.Attempt = 0
		if e.Type == agora.EventUsage {
			e.Usage = new(e.Usage.Normalized())
			r.spend(*e.Usage)
		}
		if e.Type == agora.EventProgress {
			r.enterProgress(now, r.progressSequence()+1, *e.Progress)
		} else {
			r.log(now, e)
		}
	}
	return nil
}

func eventsSize(events []agora.Event) (size int) {
	for i := range events {
		size += events[i].Size()
	}
	return size
}

// charge counts bytes against the attempt's share of the log.
func (r *record) charge(bytes int) error {
	if r.reportedBytes+bytes > agora.MaxLogBytes {
		return agora.Errorf(agora.ErrTooLarge, "this attempt has reported more than %d MiB of events", agora.MaxLogBytes>>20)
	}
	r.reportedBytes += bytes
	return nil
}

// progressSequence returns the sequence of the attempt's newest progress, or 0.
func (r *record) progressSequence() int {
	if p := r.progress(); p != nil {
		return p.Sequence
	}
	return 0
}

// progress returns the attempt's newest progress, or nil.
func (r *record) progress() *agora.Progress {
	if len(r.latestProgress) == 0 {
		return nil
	}
	var p agora.Progress
	if agora.DecodeJSON(r.latestProgress, &p) != nil {
		return nil
	}
	return &p
}

func (r *record) enterProgress(now agora.Time, sequence int, note agora.ProgressNote) agora.Progress {
	note = note.Clipped()
	p := agora.Progress{
		ID: "progress-" + uuid.NewString(), DispatchID: r.id, NodeID: r.nodeID, InstanceID: r.claimedBy,
		Attempt: r.attempt, Sequence: sequence, ProgressNote: note, CreatedAt: now,
	}
	r.latestProgress, r.newProgress = agora.ObjectOf(p), append(r.newProgress, p)
	r.log(now, agora.Event{Type: agora.EventProgress, Progress: &note})
	return p
}

// complete takes a worker's result, and reports whether that ended the dispatch.
// A repeat of the winning result is no error. With [agora.ErrLate] the result
// has been added to the log.
func (r *record) complete(now agora.Time, f agora.Fence, last agora.Report, end *ending) (ended bool, err error) {
	if !r.isLatest(f) {
		return false, r.keepLate(now, f, end)
	}
	if r.status.Terminal() {
		return false, nil
	}
	// The result matters more than the tail of the log, and holds the answer anyway.
	_ = r.report(now, last)
	r.finish(now, end)
	return true, nil
}

func (r *record) keepLate(now agora.Time, f agora.Fence, end *ending) error {
	const logged = "logged:"
	tokens := strings.Split(r.claimTokens, ",")
	i := slices.IndexFunc(tokens[:len(tokens)-1], func(token string) bool {
		return sameToken(strings.TrimPrefix(token, logged), f.ClaimToken)
	})
	if i < 0 || (r.nodeID != f.NodeID && r.pool == "") { // pooled work may have moved since
		return errFenced(f)
	}
	if !strings.HasPrefix(tokens[i], logged) {
		tokens[i] = logged + tokens[i]
		r.claimTokens = strings.Join(tokens, ",")
		r.log(now, agora.Event{Type: agora.EventLateResult, Attempt: i + 1, Outcome: &end.Outcome})
	}
	return agora.Errorf(agora.ErrLate, "attempt %d no longer holds %s; its result is kept in the log as late", i+1, r.id)
}
