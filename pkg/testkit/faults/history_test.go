//go:build unix

package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// job is work for testdata/agent.sh. Its key is also its idempotency key.
type job struct {
	Key, Node   string
	Kind        jobKind
	Lines       int
	MaxAttempts int
}

type jobKind string

const (
	plain   jobKind = "plain"
	failing jobKind = "failing" // exits with an error after its last line
	held    jobKind = "held"    // waits for the test after its first line
)

func (j job) request() agora.Request {
	return agora.Request{
		RuntimeTargetRef: agora.TargetRef(j.Node, "agent"), Prompt: fmt.Sprintln(j.Key, j.Lines, j.Kind),
		IdempotencyKey: agora.Optional(j.Key), MaxAttempts: j.MaxAttempts,
	}
}

// output is all that the agent writes in an attempt that runs to its end.
func (j job) output(attempt int) string {
	var text strings.Builder
	for line := range j.Lines {
		fmt.Fprintf(&text, "%s attempt %d line %d\n", j.Key, attempt, line+1)
	}
	return text.String()
}

// moment is a reading of the test's own monotonic clock, which orders the whole history.
type moment int64

var began = time.Now()

func now() moment { return moment(time.Since(began)) }

// trace is all that was seen of one job. Only Stored and Log are the store's own account.
type trace struct {
	job

	// At the caller.
	Acks       []string // the id in every answer to a create
	CancelSent bool
	Cancels    []cancellation
	Readers    [][]frame // each across all its connections
	Refusals   []string  // that made a caller or a reader give up

	// At the proxy.
	Claims []claim
	Writes []write

	// At the agent.
	Runs []int // the attempt of each start

	// From the store, after the run.
	Stored []agora.Dispatch // all that have the job's key
	Log    []frame
}

// cancellation is the answer to a cancel.
type cancellation struct {
	At      moment
	Outcome agora.Outcome
}

// frame is one server-sent event.
type frame struct {
	At    moment
	ID    int64
	Event agora.Event
}

// claim is one dispatch in the answer to a claim.
type claim struct {
	At      moment
	ID      string
	Attempt int
	Token   string
}

// The kinds of write, which are the last words of their routes.
const (
	renew    = "renew"
	report   = "events"
	complete = "complete"
)

// write is a worker's fenced request, with the answer if one came.
type write struct {
	Sent     moment // before the server can have seen it
	Kind     string
	Token    string
	Copy     bool  // made by the proxy
	Events   int64 // how many the attempt has reported, with this write
	Status   agora.Status
	Accepted bool
	Refusal  agora.Code
}

func (w write) fenced() bool { return w.Refusal == agora.ErrFenced || w.Refusal == agora.ErrLate }

// attemptOf returns the attempt that a token was handed out for, or 0.
func (tr *trace) attemptOf(token string) int {
	if i := slices.IndexFunc(tr.Claims, func(c claim) bool { return c.Token == token }); i >= 0 {
		return tr.Claims[i].Attempt
	}
	return 0
}

// sentResult reports whether an attempt sent its result in a write that matches.
func (tr *trace) sentResult(attempt int, matches func(write) bool) bool {
	return slices.ContainsFunc(tr.Writes, func(w write) bool { return w.Kind == complete && tr.attemptOf(w.Token) == attempt && matches(w) })
}

func anyWrite(write) bool { return true }

// shown returns the frames of one type that any reader got while the job ran.
func (tr *trace) shown(kind agora.EventType) []frame {
	return ofType(slices.Concat(tr.Readers...), kind)
}

func ofType(frames []frame, kind agora.EventType) []frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return f.Event.Type != kind })
}

// newestShown returns the newest attempt of which a reader got such an event, or 0.
func (tr *trace) newestShown(kind agora.EventType) (attempt int) {
	for _, f := range tr.shown(kind) {
		attempt = max(attempt, f.Event.Attempt)
	}
	return attempt
}

func (tr *trace) finished() bool { return len(tr.shown(agora.EventFinished)) > 0 }

// history is the record of a run. Its lock covers the traces too.
type history struct {
	mu        sync.Mutex
	byKey     map[string]*trace
	byID      map[string]*trace // of the dispatches that were claimed
	counts    map[string]int    // of faults and of other things that happened
	surprises []string          // what no fault excuses, and no trace holds
}

func newHistory() *history {
	return &history{byKey: map[string]*trace{}, byID: map[string]*trace{}, counts: map[string]int{}}
}

// locked runs f, which may read and write the history.
func (h *history) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

func (h *history) count(what string) { h.locked(func() { h.counts[what]++ }) }

func (h *history) add(j job, readers int) *trace {
	tr := &trace{job: j, Readers: make([][]frame, readers)}
	h.locked(func() { h.byKey[j.Key] = tr })
	return tr
}
