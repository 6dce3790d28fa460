package governed

import (
	"context"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/runtime"
)

// runAgent runs the step's agent in a checkout, and judges what it left there.
func (a *attempt) runAgent(ctx context.Context) (runtime.Result, error) {
	if a.blind() {
		empty := filepath.Join(a.scratch, "empty")
		if err := os.Mkdir(empty, 0o700); err != nil {
			return runtime.Result{}, err
		}
		return a.prompt(ctx, empty)
	}
	start, err := a.combine(ctx)
	if err != nil {
		return runtime.Result{}, err
	}
	c, err := a.checkOut(ctx, start)
	if err != nil {
		return runtime.Result{}, err
	}
	result, err := a.prompt(ctx, c.root)
	if err != nil {
		return result, err
	}
	return result, a.judge(ctx, c)
}

// prompt runs the agent in dir, in a fresh session, and notes its report.
func (a *attempt) prompt(ctx context.Context, dir string) (runtime.Result, error) {
	sink := &listener{Sink: a.sink}
	result, err := a.inner.Run(ctx, a.jobIn(dir), sink)
	if a.seen.Report = reportIn(result.Answer); a.seen.Report == nil {
		a.seen.Report = reportIn(sink.heard())
	}
	return result, err
}

func (a *attempt) jobIn(dir string) runtime.Job {
	job := a.job
	job.Dir, job.SessionID = dir, ""
	return job
}
