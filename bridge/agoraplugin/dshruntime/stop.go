package dshruntime

import (
	"context"
	"time"

	"github.com/agora/agora/pkg/runtime"
)

// stopNotice is how much later than its sessions' end the news of DSH's stop may come.
const stopNotice = 250 * time.Millisecond

// ExcuseStop holds a failure back for a moment. If DSH turns out to be stopping,
// the node then leaves the dispatch to be run again, and does not fail it for good.
func ExcuseStop(inDSH runtime.Runtime) runtime.Runtime {
	return runtime.Func(func(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
		result, err := inDSH.Run(ctx, job, sink)
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(stopNotice):
			}
		}
		return result, err
	})
}
