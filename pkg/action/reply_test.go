package action_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// whileWaiting runs step once the next wait has begun.
func (f *fixture) whileWaiting(narrated bool, step func()) {
	once := func() {
		if next := step; next != nil {
			step = nil
			next()
		}
	}
	if f.spy.onHold, f.env.Progress = once, nil; narrated {
		f.env.Progress = func(string) { once() }
	}
}

func TestWaitEndsAtAQuestionAndReplyGetsTheRest(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, narrated := range []bool{false, true} {
			id := run(f, action.Dispatch, action.DispatchInput{Prompt: "paint", ContextID: "chat"}).Data.ID
			d, wait := f.worker.Claim(), action.WaitInput{DispatchRef: action.DispatchRef{DispatchID: id}}
			var ask agora.Ask
			f.whileWaiting(narrated, func() { ask = f.worker.Ask(d, testkit.Question("Which \x1b[2Jcolour?", "red", "blue"), "") })
			for range 2 {
				res := run(f, action.Wait, wait)
				check.Contains(t, res.Text, "waits for an answer", "Which colour?\n  1. red", `action "reply"`, ask.ID)
			}

			f.whileWaiting(narrated, func() { f.worker.Complete(d, "blue it is") })
			reply, err := action.Call(t.Context(), f.env, args{"action": "reply", "context_id": "chat", "text": "2", "wait_seconds": 600})
			check.OK(t, err)
			check.Contains(t, reply.Text, "The question is answered.", "blue it is")

			_, err = action.Command{Name: "agora"}.Run(t.Context(), f.env, "reply --id "+action.ShortID(id)+" too late")
			refused(t, err, agora.ErrConflict, "is completed")
		}
		_, err := action.Call(t.Context(), f.env, args{"action": "reply", "text": "hello"})
		refused(t, err, agora.ErrInvalid, "dispatch_id or context_id is required")
	})
}

func TestLaterWaitForAnApprovalReallyWaits(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		human := f.store.Human(agora.RoleMember)
		allow := func(a agora.Ask) {
			if _, err := human.AskDecide(t.Context(), agora.AskDecideParams{ID: a.ID, Verdict: agora.Allow}); err != nil {
				t.Error(err)
			}
		}
		for _, narrated := range []bool{false, true} {
			wait := action.WaitInput{DispatchRef: f.dispatch("write"), WaitTime: action.WaitTime{WaitSeconds: 600}}
			d := f.worker.Claim()
			var first, second agora.Ask
			f.whileWaiting(narrated, func() {
				first = f.worker.Ask(d, testkit.Permission("write", `{"path":"a"}`), "")
				second = f.worker.Ask(d, testkit.Permission("write", `{"path":"b"}`), "")
			})
			res := run(f, action.Wait, wait)
			check.Contains(t, res.Next, first.URL, `action "wait"`)

			f.whileWaiting(narrated, func() { allow(first) })
			check.Contains(t, run(f, action.Wait, wait).Text, second.URL, `{"path":"b"}`)

			f.whileWaiting(narrated, func() {
				allow(second)
				f.worker.Complete(d, "written")
			})
			check.Contains(t, run(f, action.Wait, wait).Text, "written")
		}
	})
}

func TestHugeAskDoesNotFloodTheModel(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ref := f.dispatch("write")
		ask := f.worker.Ask(f.worker.Claim(), testkit.Permission("write", strings.Repeat("x", 500_000)), "")
		res := run(f, action.DispatchStatus, action.DispatchStatusInput{DispatchRef: ref})
		check.Contains(t, res.Text, "too long to show here", ask.URL)
		if size := len(res.Text) + len(agora.ObjectOf(res.Data)); size > action.AnswerWindow {
			t.Errorf("the result has %d bytes", size)
		}
	})
}

func TestDispatchPassesOnItsTermsAndShowsARemedy(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		limits := agora.Limits{MaxSeconds: 5, MaxTokens: 6, MaxToolCalls: 7}
		f.worker.Beat.Agents[0].Features = limits.Needs()
		f.worker.Heartbeat()
		f.env.ParentID = f.dispatch("parent").DispatchID
		f.worker.Claim()
		if _, err := action.Call(t.Context(), f.env, args{
			"action": "dispatch", "prompt": "child", "runtime_target_ref": "any:coder",
			"priority": -3, "queue_seconds": 60, "max_seconds": 5, "max_tokens": 6, "max_tool_calls": 7,
		}); err != nil {
			t.Fatal(err)
		}
		d := f.worker.Claim()
		if d.Limits != limits || d.Priority != -3 || d.QueueSeconds != 60 || d.ParentID != f.env.ParentID {
			t.Errorf("request = %+v", d.Request)
		}
		failure := agora.FailTokenLimit.Failure()
		f.worker.Finish(d, agora.Outcome{Status: agora.Failed, Error: "7 tokens", Failure: failure})
		res := run(f, action.Wait, action.WaitInput{DispatchRef: action.DispatchRef{DispatchID: d.ID}})
		check.Contains(t, res.Text, "any:coder", "token_limit", failure.Remedy)
	})
}
