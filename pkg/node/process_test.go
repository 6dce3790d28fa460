//go:build linux || darwin

package node_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit"
	agents "github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
)

const nodeArgument = "-run-a-node"

func TestMain(m *testing.M) {
	treetest.Main()
	agents.Main()
	if len(os.Args) == 5 && os.Args[1] == nodeArgument {
		log.Fatal(runNode(os.Args[2], os.Args[3], os.Args[4]))
	}
	goleak.VerifyTestMain(m)
}

// runNode is the main function of a node for a test to kill.
func runNode(serverURL, stateDir, commandLine string) error {
	store, err := client.New(serverURL, os.Getenv("AGORA_NODE_API_TOKEN"), nil)
	if err != nil {
		return err
	}
	agent, err := command.New(commandLine)
	if err != nil {
		return err
	}
	n, err := node.New(store, node.Options{ID: nodeID, StateDir: stateDir, Agents: []node.Agent{{Agent: agora.Agent{AgentRef: "a"}, Runtime: agent}}})
	if err != nil {
		return err
	}
	return n.Run(context.Background())
}

func (r *rig) command(line string) runtime.Runtime {
	r.Helper()
	agent, err := command.New(line)
	check.OK(r, err)
	return agent
}

// family is an agent with a child and an orphaned grandchild in its own session. All three ignore SIGTERM.
var family = "( " + treetest.Detached(treetest.Stubborn) + " & ); (" + treetest.Stubborn + ") & " + treetest.Stubborn

func TestExecAgent(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.agent.Env = map[string]string{"SEPARATOR": ": "}
		r.start(r.command(`printf %s "$AGORA_TARGET$SEPARATOR"; grep yes || { echo no yes >&2; exit 2; }`))
		id := r.send("yes")
		r.completed(id, 1, "dsh:n:a: yes\n")
		ledger, err := r.caller.ProgressList(r.Context(), agora.ProgressListParams{ID: id})
		if err != nil || len(ledger.Events) != 2 || ledger.Events[1].Phase != "response_started" {
			r.Errorf("progress = %+v, %v", ledger.Events, err)
		}
		r.failedFor(r.send("no"), agora.FailAgentError, "exit status 2: no yes")
	})
}

func TestCancelEndsTheWholeTree(t *testing.T) {
	eachTransport(t, func(r *rig) {
		line := treetest.NewLifeline(r)
		r.start(r.command(line.Hold(family)))
		id := r.send("x")
		line.Started(3)
		r.cancel(id)
		cancelled := time.Now()
		line.Ended()
		r.Logf("the tree ended %v after the cancel", time.Since(cancelled))
	})
}

func TestALimitEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	r := newRig(t, testkit.StartStore(t))
	line := treetest.NewLifeline(r)
	agent, sinks := r.command(line.Hold(family)), make(chan runtime.Sink, 1)
	r.agent.Features = []agora.Feature{agora.FeatureTokenLimit}
	r.start(runtime.Func(func(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
		sinks <- sink
		return agent.Run(ctx, job, sink)
	}))
	id := r.create(agora.Request{Prompt: "x", Limits: agora.Limits{MaxTokens: 1}})
	line.Started(3)
	receive(r, sinks).Emit(spent(1, 1))
	line.Ended()
	r.failedFor(id, agora.FailTokenLimit, "at least 2 tokens")
}

func TestAbortEndsTheWholeTree(t *testing.T) {
	eachTransport(t, func(r *rig) {
		line := treetest.NewLifeline(r)
		n := r.start(r.command(line.Hold(family)))
		id := r.send("x")
		line.Started(3)
		r.abort(n)
		line.Ended()
		if d := r.get(id); d.Status != agora.Pending {
			r.Errorf("the dispatch is %s: %s", d.Status, d.Error)
		}
	})
}

func TestRestartAfterACrash(t *testing.T) {
	eachTransport(t, func(r *rig) {
		line := treetest.NewLifeline(r)
		crashing := exec.CommandContext(r.Context(), os.Args[0], nodeArgument, r.store.URL, r.opts.StateDir, line.Hold(family))
		crashing.Env = append(os.Environ(), "AGORA_NODE_API_TOKEN="+r.store.NodeToken(nodeID))
		crashing.Stderr = r.Output()
		check.OK(r, crashing.Start())
		r.registered()
		id := r.send("x")
		line.Started(3)
		check.OK(r, crashing.Process.Kill())
		_ = crashing.Wait()
		if line.EndsWithin(50 * time.Millisecond) {
			r.Fatal("the agent died with its node, which leaves nothing to test")
		}

		check.OK(r, os.MkdirAll(r.opts.StateDir+"/governed/scratch/checkout", 0o700))

		// The old lease has a minute to run, which is longer than this test waits.
		restarted := time.Now()
		r.start(r.command(`printf "attempt $AGORA_ATTEMPT"`))
		r.completed(id, 2, "attempt 2")
		r.Logf("the retry completed %v after the restart", time.Since(restarted))
		line.Ended()
		if left, _ := os.ReadDir(r.opts.StateDir + "/governed/scratch"); len(left) > 0 {
			r.Errorf("checkouts are left: %v", left)
		}
	})
}
