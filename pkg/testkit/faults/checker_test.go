//go:build unix

package faults

import (
	"slices"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

// goodTrace is a job whose first attempt was replaced, and whose stale writes were refused.
func goodTrace() *trace {
	j := job{Key: "job", Node: "node", Kind: plain, Lines: 1, MaxAttempts: 3}
	result := func(attempt int) *agora.Outcome {
		return &agora.Outcome{Status: agora.Completed, ResultEnvelope: &agora.Envelope{Answer: j.output(attempt)}}
	}
	log := func() (frames []frame) {
		for i, e := range []agora.Event{
			{Attempt: 1, Type: agora.EventStarted},
			{Attempt: 1, Type: agora.EventText, Text: j.output(1)},
			{Attempt: 1, Type: agora.EventRequeued},
			{Attempt: 2, Type: agora.EventStarted},
			{Attempt: 2, Type: agora.EventText, Text: j.output(2)},
			{Attempt: 2, Type: agora.EventFinished, Outcome: result(2)},
			{Attempt: 1, Type: agora.EventLateResult, Outcome: result(1)},
		} {
			e.Seq = int64(i + 1)
			frames = append(frames, frame{At: moment(10 * e.Seq), ID: e.Seq, Event: e})
		}
		return frames
	}
	return &trace{
		job: j, Acks: []string{"id", "id"}, Readers: [][]frame{log()[:6], log()}, Runs: []int{1, 2},
		Claims: []claim{{At: 5, ID: "id", Attempt: 1, Token: "old"}, {At: 35, ID: "id", Attempt: 2, Token: "new"}},
		Writes: []write{
			{Sent: 15, Kind: report, Token: "old", Events: 1, Accepted: true},
			{Sent: 34, Kind: renew, Token: "old", Accepted: true}, // it raced with the claim, and won
			{Sent: 36, Kind: renew, Token: "old", Refusal: agora.ErrFenced},
			{Sent: 55, Kind: complete, Token: "new", Events: 1, Status: agora.Completed, Accepted: true},
			{Sent: 65, Kind: complete, Token: "new", Events: 1, Status: agora.Completed, Accepted: true},
			{Sent: 66, Kind: complete, Token: "old", Events: 1, Status: agora.Completed, Refusal: agora.ErrLate},
		},
		Stored: []agora.Dispatch{{ID: "id", Request: j.request(), Outcome: *result(2)}},
		Log:    log(),
	}
}

func TestCheckerAcceptsAGoodHistory(t *testing.T) {
	if found := goodTrace().check(); len(found) > 0 {
		t.Error(found)
	}
}

func TestCheckerFindsEachFault(t *testing.T) {
	// endAs changes the result for everyone, as a store would that is wrong but consistent.
	endAs := func(o agora.Outcome) func(*trace) {
		return func(tr *trace) {
			tr.Stored[0].Outcome = o
			for _, stream := range tr.streams() {
				stream[5].Event.Outcome = &o
			}
		}
	}
	for _, c := range []struct {
		name, promise string
		spoil         func(*trace)
	}{
		{"DispatchLost", nothingLost, func(tr *trace) { tr.Stored = nil }},
		{"PromptChanged", nothingLost, func(tr *trace) { tr.Stored[0].Prompt = "other" }},
		{"DispatchMissingForAWhile", nothingLost, func(tr *trace) { tr.Refusals = []string{"404"} }},
		{"ClaimLost", nothingLost, func(tr *trace) { tr.Claims = append(tr.Claims, claim{At: 99, ID: "id", Attempt: 3}) }},
		{"EventsLost", nothingLost, func(tr *trace) { tr.Writes[0].Events = 2 }},
		{"LateResultLost", nothingLost, func(tr *trace) { tr.Log = tr.Log[:6] }},
		{"RetryAcknowledgedAnother", onePerKey, func(tr *trace) { tr.Acks[1] = "other" }},
		{"TwinClaimed", onePerKey, func(tr *trace) { tr.Claims[0].ID = "other" }},
		{"TwinStored", onePerKey, func(tr *trace) { tr.Stored = append(tr.Stored, agora.Dispatch{ID: "other"}) }},
		{"NeverAcknowledged", everythingEnds, func(tr *trace) { tr.Acks = nil }},
		{"StillClaimed", everythingEnds, func(tr *trace) { tr.Stored[0].Status = agora.Claimed }},
		{"ReaderLeftWaiting", everythingEnds, func(tr *trace) { tr.Readers[0] = tr.Readers[0][:5] }},
		{"FinishedTwice", oneResult, func(tr *trace) { tr.Log[6].Event = tr.Log[5].Event }},
		{"ResultReplaced", oneResult, func(tr *trace) { tr.Stored[0].Outcome = *tr.Log[6].Event.Outcome }},
		{"CancelToldOtherwise", oneResult, func(tr *trace) { tr.Cancels = []cancellation{{99, agora.Outcome{Status: agora.Cancelled}}} }},
		{"TwoWinners", oneResult, func(tr *trace) { tr.Writes[5].Sent, tr.Writes[5].Accepted = 25, true }},
		{"AcceptedAfterTheWorkerWasTold", fenceHolds, func(tr *trace) { tr.Writes[2].Accepted = true }},
		{"AcceptedAfterAReaderWasTold", fenceHolds, func(tr *trace) { tr.Claims[1].At, tr.Writes[1].Sent = 50, 45 }},
		{"AcceptedAfterTheEnd", fenceHolds, func(tr *trace) { tr.Writes[4].Kind = report }},
		{"AcceptedAfterACancel", fenceHolds, func(tr *trace) { tr.Cancels = []cancellation{{At: 14}} }},
		{"TwoHoldersOfAnAttempt", oneRun, func(tr *trace) { tr.Claims[1].Attempt = 1 }},
		{"PastTheCap", oneRun, func(tr *trace) { tr.MaxAttempts = 1 }},
		{"AgentStartedTwice", oneRun, func(tr *trace) { tr.Runs = []int{1, 2, 2} }},
		{"Gap", streamsAreWhole, func(tr *trace) { tr.Readers[0] = slices.Delete(tr.Readers[0], 2, 3) }},
		{"Repeat", streamsAreWhole, func(tr *trace) { tr.Readers[1] = slices.Insert(tr.Readers[1], 2, tr.Readers[1][1]) }},
		{"WrongFrameID", streamsAreWhole, func(tr *trace) { tr.Readers[0][2].ID = 0 }},
		{"ShownAndThenRewritten", readersAgree, func(tr *trace) { tr.Readers[0][2].Event.Type = agora.EventResumed }},
		{"StaleText", rightOutput, func(tr *trace) { tr.Log[1].Event.Text = tr.output(2) }},
		{"TextMissing", rightOutput, func(tr *trace) { tr.Log[4].Event.Text = "job" }},
		{"AttemptSkipped", rightOutput, func(tr *trace) { tr.Log[3].Event.Attempt = 3 }},
		{"LateAnswerOfAnother", rightOutput, func(tr *trace) { tr.Log[6].Event.Outcome = tr.Log[5].Event.Outcome }},
		{"ResultThatNobodySent", rightOutput, func(tr *trace) { tr.Writes = tr.Writes[:3] }},
		{"StaleAnswer", rightOutput, endAs(*goodTrace().Log[6].Event.Outcome)},
		{"FailedWithAttemptsLeft", rightOutput, endAs(agora.Outcome{Status: agora.Failed, Error: "attempt 2 of 3 was lost"})},
		{"CancelledUnasked", rightOutput, endAs(agora.Outcome{Status: agora.Cancelled})},
	} {
		t.Run(c.name, func(t *testing.T) {
			tr := goodTrace()
			c.spoil(tr)
			if found := tr.check(); !slices.ContainsFunc(found, func(v violation) bool { return v.promise == c.promise }) {
				t.Errorf("found %v, want a violation of %q", found, c.promise)
			}
		})
	}
}
