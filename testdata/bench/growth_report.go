package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// targetRatio is how much slower a request may be with the long history.
const targetRatio = 1.5

type growthTable struct {
	phases []string
	cells  [][]comparisonRow // by phase, then by request
}

// print writes Markdown, with the ratios that miss the target in bold.
func (t growthTable) print(w io.Writer, database string) {
	fmt.Fprintf(w, "\n| On %s | %s |\n|---|%s\n", database, strings.Join(t.phases, " | "), strings.Repeat("---:|", len(t.phases)))
	for i, row := range t.cells[0] {
		fmt.Fprintf(w, "| %s |", row.name)
		for _, phase := range t.cells {
			ratio, format := float64(phase[i].long)/float64(phase[i].short), " %.2f, %.2f: %.2f |"
			if ratio > targetRatio {
				format = " %.2f, %.2f: **%.2f** |"
			}
			fmt.Fprintf(w, format, ms(phase[i].short), ms(phase[i].long), ratio)
		}
		fmt.Fprintln(w)
	}
}

func printPrune(w io.Writer, pruned int64, took time.Duration, before, during timings) {
	fmt.Fprintf(w, "\nPruning %d dispatches took %s.\n\n", pruned, took.Round(time.Second))
	fmt.Fprint(w, "| Request, in ms | p50 before | p99 before | p50 during | p99 during | Slowest during |\n|---|---:|---:|---:|---:|---:|\n")
	for i, name := range cycleProbe.names {
		fmt.Fprintf(w, "| %s | %.2f | %.2f | %.2f | %.2f | %.0f |\n", name, ms(before.percentile(i, 50)), ms(before.percentile(i, 99)),
			ms(during.percentile(i, 50)), ms(during.percentile(i, 99)), ms(during.percentile(i, 100)))
	}
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }
