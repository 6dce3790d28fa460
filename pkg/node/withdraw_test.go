package node_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAnAgentIsListedOnlyWhileItIsPermitted(t *testing.T) {
	eachTransport(t, func(r *rig) {
		var revoked atomic.Bool
		r.agent.Permit = func() error {
			if revoked.Load() {
				return errors.New("its key is revoked")
			}
			return nil
		}
		r.agent.Runtime = runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
			revoked.Store(job.Prompt == "revoke")
			return runtime.Result{Answer: "done"}, r.agent.Permit()
		})
		lists := func(agents int) {
			check.Eventually(r, "the store has the node's agents", func() bool {
				return len(check.Must(r.caller.NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})).Agents) == agents
			})
		}
		n := r.start(r.agent.Runtime)
		check.Equal(r, "status", r.ended(r.send("revoke")).Status, agora.Failed)
		lists(0)
		r.logged("its key is revoked")

		revoked.Store(false)
		check.OK(r, n.SetAgents([]node.Agent{r.agent}))
		lists(1)
		r.completed(r.send("x"), 1, "done")
	})
}
