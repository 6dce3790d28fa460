package hub_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// BenchmarkDispatchBehindABacklog creates, claims and completes one dispatch at a
// time, while another caller has work pending that the node cannot take: for an
// agent that has gone, in a pool that it is not in, and behind a running turn.
func BenchmarkDispatchBehindABacklog(b *testing.B) {
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		for _, backlog := range []int{0, 300, 100_000} {
			b.Run(fmt.Sprint(database, "/", backlog), func(b *testing.B) {
				var options []func(*config.Server)
				if database == "PostgreSQL" {
					options = append(options, testkit.OnPostgres(b))
				}
				s := testkit.StartStore(b, options...)
				w, busy, quiet := s.Worker("a", "coder", "gone"), s.Client("busy"), s.Client("quiet")
				s.Worker("b", "writer")
				create := func(c agora.Service, q agora.Request) {
					q.Prompt = "x"
					check.Must(c.DispatchCreate(context.Background(), agora.DispatchCreateParams{Request: q}))
				}
				kinds := []agora.Request{{RuntimeTargetRef: "dsh:a:coder", ContextID: "chat"}, {RuntimeTargetRef: "dsh:a:gone"}, {RuntimeTargetRef: "any:writer"}}
				create(busy, kinds[0])
				w.Claim()
				var senders sync.WaitGroup
				for i := range 100 {
					senders.Go(func() {
						for n := range backlog / 100 {
							q := kinds[i%len(kinds)]
							if q.RuntimeTargetRef != "any:writer" {
								q.WorkspaceAlias = agora.Optional(fmt.Sprint("label", i, "-", n))
							}
							create(busy, q)
						}
					})
				}
				senders.Wait()
				w.Beat.Agents = w.Beat.Agents[:1]
				w.Heartbeat()
				for b.Loop() {
					create(quiet, direct(""))
					w.Complete(w.Claim(), "done")
				}
			})
		}
	}
}
