package action_test

import (
	"os"
	"testing"
	"time"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestWorkThatEndsAgainAfterARestoreIsReadAgain(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.Cache = new(action.Cache)
		call := func(given args) action.Reply { return check.Must(action.Call(t.Context(), f.env, given)) }
		created := check.Must(f.env.Store.RunCreate(t.Context(), agora.RunCreateParams{
			RunRequest: agora.RunRequest{Prompt: "p", Mode: "single", Candidates: action.Candidates("coder")},
		}))
		d := f.worker.Claim()
		f.store.Stop()
		backup := check.Must(os.ReadFile(f.store.Settings.DB))

		for _, word := range []string{"before", "after"} {
			f.store.Stop()
			check.OK(t, os.WriteFile(f.store.Settings.DB, backup, 0o600))
			f.store.Advance(time.Second)
			f.store.Start()
			step := agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: word}}
			check.Must(f.worker.Service.DispatchReport(t.Context(), agora.DispatchReportParams{Fence: d.Fence(), Report: agora.Report{Events: []agora.Event{step, step}}}))
			f.worker.Complete(d, word+" "+word)

			call(args{"action": "run_status", "run_id": created.ID, "wait_seconds": 60})
			check.Contains(t, call(args{"action": "run_status", "run_id": created.ID, "offset": 1}).Text, word)
			check.Contains(t, call(args{"action": "dispatch_status", "dispatch_id": d.ID, "offset": 1}).Text, word)
			check.Contains(t, call(args{"action": "dispatch_progress", "dispatch_id": d.ID, "offset": 1}).Text, word)
		}
	})
}
