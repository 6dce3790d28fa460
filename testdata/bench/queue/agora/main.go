// Command agora runs the queue load on Agora, through its public packages and
// with default settings. To profile it:
//
//	go -C testdata/bench run ./queue/agora -db "$(mktemp -d)/store.db" -cpuprofile /tmp/cpu.prof
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"os"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/testdata/bench/queue"
)

const nodeID, agentRef, clientName = "worker", "agent", "bench"

var (
	serverURL = flag.String("url", "", "use the store at this `URL`, whose admin token is $AGORA_API_TOKEN, in place of one in this process")
	overREST  = flag.Bool("rest", false, "reach the store in this process over REST, to profile both sides at once")
)

func main() {
	gcfloor.Keep() // as `agora start` and `agora node` do
	queue.Program{Start: start, Results: results}.Main()
}

// callers are the store as each of its users sees it.
type callers struct{ admin, producer, worker agora.Service }

func start(ctx context.Context, s queue.Settings, work func(string) string) (queue.Queue, error) {
	c, err := connect(ctx, s.Database)
	if err != nil {
		return nil, err
	}
	stateDir, err := os.MkdirTemp("", "agora-bench-node-") // the benchmark sets TMPDIR to a folder that it removes
	if err != nil {
		return nil, err
	}
	agent := runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
		return runtime.Result{Answer: work(job.Prompt)}, nil
	})
	n, err := node.New(c.worker, node.Options{ID: nodeID, StateDir: stateDir, Agents: []node.Agent{{Agent: agora.Agent{AgentRef: agentRef}, Runtime: agent}}})
	if err != nil {
		return nil, err
	}
	stopped := make(chan error, 1)
	go func() { stopped <- n.Run(ctx) }()
	select {
	case <-n.Ready():
		return c, nil
	case err := <-stopped:
		return nil, cmp.Or(err, ctx.Err())
	}
}

func open(ctx context.Context, database, adminToken string) (*server.Server, error) {
	return server.Open(ctx, config.Server{DB: database, Listen: "127.0.0.1:0", AdminToken: adminToken}, nil)
}

func connect(ctx context.Context, database string) (callers, error) {
	if *serverURL != "" {
		return connectREST(ctx, *serverURL, os.Getenv("AGORA_API_TOKEN"))
	}
	adminToken := rand.Text()
	s, err := open(ctx, database, adminToken)
	if err != nil {
		return callers{}, err
	}
	go s.Serve(ctx) //nolint:errcheck // a store that has stopped fails the load
	if *overREST {
		return connectREST(ctx, s.URL(), adminToken)
	}
	admin := s.As(agora.Admin())
	return callers{admin: admin, producer: admin, worker: s.As(agora.Principal{Name: agora.NodeName(nodeID), Scopes: agora.NodeScopes()})}, nil
}

func connectREST(ctx context.Context, url, adminToken string) (c callers, err error) {
	if c.admin, err = client.New(url, adminToken, nil); err != nil {
		return c, err
	}
	withToken := func(p agora.CredentialIssueParams) (agora.Service, error) {
		issued, err := c.admin.CredentialIssue(ctx, p)
		if err != nil {
			return nil, err
		}
		return client.New(url, issued.Token, nil)
	}
	if c.producer, err = withToken(agora.CredentialIssueParams{Client: clientName}); err == nil {
		c.worker, err = withToken(agora.CredentialIssueParams{NodeID: nodeID, Scopes: agora.NodeScopes()})
	}
	return c, err
}

var target = agora.TargetRef(nodeID, agentRef)

func (c callers) Enqueue(ctx context.Context, prompt string) error {
	_, err := c.producer.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: target, Prompt: prompt}})
	return err
}

func (c callers) Settle(ctx context.Context) error {
	for {
		stats, err := c.admin.Stats(ctx, agora.None{})
		if err != nil || stats.DispatchesPending+stats.DispatchesClaimed == 0 {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func results(ctx context.Context, database string, found func(prompt, answer string)) error {
	s, err := open(ctx, database, rand.Text())
	if err != nil {
		return err
	}
	defer s.Close()
	p := agora.DispatchListParams{Status: agora.Completed, Page: agora.Page{Limit: 200}}
	for {
		page, err := s.As(agora.Admin()).DispatchList(ctx, p)
		if err != nil {
			return err
		}
		for _, d := range page.Dispatches {
			found(d.Prompt, cmp.Or(d.ResultEnvelope, new(agora.Envelope)).Answer)
		}
		if p.Cursor = string(page.NextCursor); p.Cursor == "" {
			return nil
		}
	}
}
