// Package governed carries out the steps of governed tasks on a node. An agent
// works in a private checkout, and what counts is the difference that git finds
// there afterwards, never the agent's word.
//
// A checkout is no sandbox. A shell can write outside it: such a change to the
// project is reported, and only the runtime's own sandbox can prevent it.
package governed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

const defaultMaxBytes = 10 << 30

// Options say where steps may work.
type Options struct {
	// Dir is an absolute path for tasks' commits and for checkouts. It belongs to one node.
	Dir string
	// Roots are the folders of the projects that steps may work on.
	Roots []string
	// AnyProject allows every project that has opted in.
	AnyProject bool
	// MaxBytes bounds each checkout, with all that is put in it. The default is 10 GiB.
	MaxBytes int64
	// Bin takes finished checkouts. Without one, each step removes its own before it ends.
	Bin *Bin
}

// Wrap returns a runtime that carries out steps with inner as their agent. A job
// that is no step goes straight to inner.
func Wrap(inner runtime.Runtime, opts Options) runtime.Runtime {
	opts.MaxBytes = cmp.Or(opts.MaxBytes, defaultMaxBytes)
	return runtime.Func(func(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
		if job.Step == nil {
			return inner.Run(ctx, job, sink)
		}
		a := &attempt{opts: opts, inner: inner, job: job, step: job.Step, sink: sink}
		return a.run(ctx)
	})
}

func (a *attempt) run(ctx context.Context) (runtime.Result, error) {
	if err := a.open(ctx); err != nil {
		return runtime.Result{}, runtime.Fail(agora.FailAgentStart, err)
	}
	ctx, closeScratch, err := a.openScratch(ctx)
	if err != nil {
		return runtime.Result{}, runtime.Fail(agora.FailNodeError, err)
	}
	defer closeScratch()

	var result runtime.Result
	switch a.step.Role {
	case agora.RoleSnapshot:
		result.Answer, err = a.snapshot(ctx)
	case agora.RolePublish:
		result.Answer, err = a.publish(ctx)
	case agora.RoleTestRun:
		err = a.watchProject(ctx, func() (err error) {
			result.Answer, err = a.runCases(ctx)
			return err
		})
	default:
		err = a.watchProject(ctx, func() (err error) {
			result, err = a.runAgent(ctx)
			return err
		})
	}
	if cause := context.Cause(ctx); errors.Is(cause, errFull) {
		err = cause
	}
	result.Step = &a.seen
	return result, a.explain(err)
}

// allows reports whether steps may work on the project in root.
func (o Options) allows(root string) error {
	info, err := os.Stat(root)
	if o.AnyProject || err == nil && slices.ContainsFunc(o.Roots, func(dir string) bool {
		allowed, err := os.Stat(dir)
		return err == nil && os.SameFile(info, allowed)
	}) {
		return nil
	}
	return fmt.Errorf("GAC_PROJECT_NOT_ALLOWED: %s is not one of this node's workspaces; start the node with --workspace NAME=%[1]s", root)
}
