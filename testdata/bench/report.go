package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"
)

func machine() string {
	return fmt.Sprintf("%s %s/%s, %d cores", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
}

func printSettings(w io.Writer, s settings) {
	fmt.Fprintf(w, "%s. Medians of %d runs, each of %d requests or %s.\n", machine(), s.runs, s.requests, s.maxTime)
	if len(s.agoraFlags) > 0 {
		fmt.Fprintf(w, "Agora is not as shipped: it has %s\n", strings.Join(s.agoraFlags, " "))
	}
}

// printTable writes Markdown, ready for docs/performance.md.
func printTable(w io.Writer, c comparison, results [][]result) {
	fmt.Fprintf(w, "\n%s, %d clients\n\n", c.title, c.clients)
	fmt.Fprintln(w, "| Server | Requests/s | Slowest to fastest run | p50 | p99 | Server CPU per request | Agora's rate over this | Found after a kill |")
	fmt.Fprintln(w, "|---|---:|---:|---:|---:|---:|---:|---:|")
	rate := func(r result) float64 { return r.rate }
	ours := percentile(sorted(results[0], rate), 50)
	for i, runs := range results {
		median := func(of func(result) time.Duration) time.Duration { return percentile(sorted(runs, of), 50) }
		rates := sorted(runs, rate)
		fmt.Fprintf(w, "| %s | %.0f | %.0f to %.0f | %.1f ms | %.1f ms | %d µs | %.2f | %s |\n",
			c.contenders[i].name, percentile(rates, 50), rates[0], rates[len(rates)-1],
			median(func(r result) time.Duration { return r.p50 }).Seconds()*1000,
			median(func(r result) time.Duration { return r.p99 }).Seconds()*1000,
			median(func(r result) time.Duration { return r.cpu }).Microseconds(),
			ours/percentile(rates, 50), found(c.contenders[i], runs))
	}
}

func found(who contender, runs []result) string {
	if who.countStored == nil {
		return "in memory"
	}
	var stored, answered int
	for _, r := range runs {
		stored += r.stored
		answered += r.answered
	}
	return fmt.Sprintf("%d of %d", stored, answered)
}

func sorted[R any, T cmp.Ordered](runs []R, of func(R) T) []T {
	values := make([]T, len(runs))
	for i, r := range runs {
		values[i] = of(r)
	}
	slices.Sort(values)
	return values
}

// percentile picks by nearest rank from values that are sorted and not empty.
func percentile[T any](values []T, p int) T { return values[(len(values)*p+99)/100-1] }
