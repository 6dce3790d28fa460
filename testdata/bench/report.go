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

// outcome is a row with each entrant's samples, or the reason why it has none.
type outcome struct {
	row
	samples [][]sample
	err     error
}

func printCells(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

// printTable writes Markdown, ready for docs/performance.md.
func printTable(w io.Writer, outcomes []outcome) {
	fmt.Fprint(w, "\n| Work | Agora | Best peer | Ratio | Target | Met | Agora's CPU, memory | Peer's CPU, memory |\n|---|---|---|---|---|---|---|---|\n")
	for _, o := range outcomes {
		if o.err != nil {
			printCells(w, o.work, "", "", "", o.target, "**failed**", "", "")
			continue
		}
		ours := medians(o.samples[0])
		var peers []sample
		for _, runs := range o.samples[1:] {
			peers = append(peers, medians(runs))
		}
		v := o.judge(ours, peers)
		met, theirCost := "**missed**", ""
		if v.met {
			met = "met"
		}
		if len(peers) > 0 {
			v.theirs, theirCost = o.entrants[1+v.peer].name+": "+v.theirs, peers[v.peer].cost()
		}
		printCells(w, o.work, v.ours, v.theirs, v.ratio, o.target, met, ours.cost(), theirCost)
	}
}

func (s sample) cost() string {
	return strings.Trim(timeCell(s.cpu)+", "+unlessZero("%.0f MiB", float64(s.memory)/(1<<20)), ", ")
}

// printDetail writes every entrant's figures.
func printDetail(w io.Writer, outcomes []outcome) {
	fmt.Fprint(w, "\n| Row | Program | Per second | Slowest to fastest run | p50 | p99 | CPU, memory | Found again | In the last run |\n|---|---|--:|--:|--:|--:|--:|--:|---|\n")
	for _, o := range outcomes {
		for i, runs := range o.samples {
			m, spread, stored := medians(runs), "", 0
			if rates := sorted(runs, func(s sample) float64 { return s.rate }); m.rate > 0 {
				spread = fmt.Sprintf("%.1f to %.1f", rates[0], rates[len(rates)-1])
			}
			for _, s := range runs {
				stored += s.stored
			}
			printCells(w, "`"+o.name+"`", o.entrants[i].name, unlessZero("%.1f", m.rate), spread, timeCell(m.p50), timeCell(m.p99),
				m.cost(), unlessZero("%.0f", float64(stored)), runs[len(runs)-1].note)
		}
	}
}

func timeCell(d time.Duration) string {
	if d < time.Millisecond {
		return unlessZero("%.0f µs", d.Seconds()*1e6)
	}
	return fmt.Sprintf("%.1f ms", ms(d))
}

// unlessZero leaves out a figure that was not measured.
func unlessZero(format string, figure float64) string {
	if figure == 0 {
		return ""
	}
	return fmt.Sprintf(format, figure)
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
