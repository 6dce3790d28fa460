//go:build unix

package dshruntime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// BenchmarkEvent reports what a piece of a reply costs on its way from the model
// through real DSH and the bridge to a runtime's sink.
// docs/performance.md describes the method.
func BenchmarkEvent(b *testing.B) {
	s := startSite(b)
	s.start(b, job("Warm up.", dsh.Say("ok"))).completes()
	for _, count := range []int{1000, 10_000} {
		chunks := make([]string, count)
		for i := range chunks {
			chunks[i] = fmt.Sprintf([]string{"step %d ", "第%d步，", "`a[%d] < \"b\"`\n"}[i%3], i)
		}
		s.Model.Answer(func(dsh.Request) dsh.Reply { return dsh.Say(chunks...) })
		b.Run(fmt.Sprint(count, "Pieces"), func(b *testing.B) {
			for b.Loop() {
				o := job("")
				o.AtEnd = true
				o.Job.Prompt = "Go on." // with no script, which DSH would have to carry too
				r := s.start(b, o).completes()
				if pieces := len(r.all(agora.EventText)); pieces != count || r.Answer != strings.Join(chunks, "") {
					b.Fatalf("%d pieces came, and the answer is %.100q", pieces, r.Answer)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/event")
			b.ReportMetric(0, "ns/op")
		})
	}
}
