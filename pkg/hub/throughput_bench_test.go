//go:build unix

package hub_test

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// BenchmarkThroughput has 64 callers wait for dispatches on a node with 16 slots.
// A turn has an idempotency key and a context, as every A2A message does. The CPU
// time is this process's, so it leaves out PostgreSQL's own.
func BenchmarkThroughput(b *testing.B) {
	requests := map[string]func() agora.Request{
		"Plain": func() agora.Request { return agora.Request{Prompt: rand.Text()} },
		"Turn": func() agora.Request {
			id := rand.Text()
			return agora.Request{Prompt: id, IdempotencyKey: agora.Optional(id), ContextID: agora.Optional(id)}
		},
	}
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		for _, kind := range slices.Sorted(maps.Keys(requests)) {
			b.Run(database+"/"+kind, func(b *testing.B) {
				var options []func(*config.Server)
				if database == "PostgreSQL" {
					options = append(options, testkit.OnPostgres(b))
				}
				measureThroughput(b, testkit.StartStore(b, options...), requests[kind])
			})
		}
	}
}

func measureThroughput(b *testing.B, s *testkit.Store, request func() agora.Request) {
	connect := func(token string) agora.Service {
		return check.Must(s.Server.Authenticate(&http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}))
	}
	client, node, beat := connect(s.ClientToken("caller")), connect(s.NodeToken("a")), testkit.Heartbeat("a")
	beat.Capacity.MaxConcurrent = 16
	check.Must(node.NodeHeartbeat(b.Context(), beat))
	ctx, stop := context.WithCancel(b.Context())
	var working, callers sync.WaitGroup
	working.Go(func() { echoUntil(ctx, node, beat) })
	defer working.Wait()
	defer stop()

	var sent atomic.Int64
	before := cpuTime()
	b.ResetTimer()
	for range 64 {
		callers.Go(func() {
			for sent.Add(1) <= int64(b.N) {
				q := request()
				d := check.Must(client.DispatchCreate(ctx, agora.DispatchCreateParams{Request: q, WaitMS: longWait}))
				if d.Status != agora.Completed || d.ResultEnvelope.Answer != q.Prompt {
					b.Errorf("dispatch = %+v, want its prompt as the answer", d)
				}
			}
		})
	}
	callers.Wait()
	b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N), "cpu-µs/op")
}

// echoUntil keeps one claim in flight, as a node does, and answers with the prompt.
func echoUntil(ctx context.Context, node agora.Service, beat agora.NodeHeartbeatParams) {
	var holding sync.Map
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for ctx.Err() == nil {
		p := agora.DispatchClaimParams{NodeID: beat.NodeID, InstanceID: beat.InstanceID, WaitMS: longWait, Max: beat.Capacity.MaxConcurrent}
		for id := range holding.Range {
			p.Holding = append(p.Holding, id.(string))
		}
		claims, _ := node.DispatchClaim(ctx, p) // a failure shows as work that is not done
		for _, d := range claims.Dispatches {
			holding.Store(d.ID, true)
			attempts.Go(func() {
				defer holding.Delete(d.ID)
				check.Must(node.DispatchComplete(ctx, agora.DispatchCompleteParams{
					Fence: d.Fence(), Outcome: testkit.Answer(d.Prompt), Report: agora.Report{Events: []agora.Event{text(d.Prompt)}}, Brief: true,
				}))
			})
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
