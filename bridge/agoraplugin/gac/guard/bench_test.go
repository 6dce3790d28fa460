//go:build unix

package guard_test

import (
	"slices"
	"strings"
	"testing"
)

// BenchmarkToolCall reports what the guard adds to a tool call inside real DSH.
// docs/performance.md describes the method.
func BenchmarkToolCall(b *testing.B) {
	s := startSite(b)
	governed, free := s.session(b, newProject(b).Dir, "standard"), s.session(b, s.Dir, "standard")
	s.turn(b, governed, assess("src/"))
	args := map[string]string{"file_path": "src/deep/new.txt", "content": strings.Repeat("x", 4096)}
	timeCalls := func(b *testing.B, class string, calls int) [][]float64 {
		return run[[][]float64](b, free, "time", map[string]any{"sessions": []string{governed.ID, free.ID}, "tool": "idle_" + class, "args": args, "calls": calls})
	}
	for _, class := range []string{"read", "shell", "write"} {
		b.Run(class, func(b *testing.B) {
			timeCalls(b, class, 500)
			b.ResetTimer()
			times := timeCalls(b, class, b.N)
			added := make([]float64, b.N)
			for i := range added {
				added[i] = times[0][i] - times[1][i]
			}
			for name, ms := range map[string][]float64{"added": added, "unguarded": times[1]} {
				slices.Sort(ms)
				b.ReportMetric(ms[len(ms)/2], name+"-p50-ms")
				b.ReportMetric(ms[len(ms)*99/100], name+"-p99-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
