package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

// row is one line of the table: a piece of work, and who does it.
type row struct {
	name   string // for -only
	work   string
	target string // in words
	// entrants has Agora first, then its peers, if the target names any.
	entrants []entrant
	// judge compares medians. peers is in the order of entrants[1:].
	judge func(ours sample, peers []sample) verdict
}

// entrant is one program, set up for the work of one row.
type entrant struct {
	name string
	// run starts the program afresh with its files in the empty folder dir,
	// measures it once, checks its answers and what it stored, and ends it.
	run func(ctx context.Context, dir string) (sample, error)
}

// sample is one run of one entrant, or the medians of several. A figure that
// the row does not measure is zero.
type sample struct {
	rate     float64 // operations per second
	p50, p99 time.Duration
	cpu      time.Duration // per operation, over all the entrant's processes
	memory   int64         // peak resident bytes, over the same
	value    float64       // a figure of the row's own, which its judge explains
	stored   int           // results found when the database was reopened
	note     string        // for the detail
}

// verdict is what the table says of a row.
type verdict struct {
	ours, theirs string // the two figures, with their units
	peer         int    // which of the peers is the best; unused if there is none
	ratio        string
	met          bool
}

// timesTheRate judges a row whose target is a multiple of the fastest peer's rate.
func timesTheRate(times float64) func(sample, []sample) verdict {
	return func(ours sample, peers []sample) verdict {
		best := 0
		for i, p := range peers {
			if p.rate > peers[best].rate {
				best = i
			}
		}
		ratio := ours.rate / peers[best].rate
		return verdict{
			ours: fmt.Sprintf("%.0f/s", ours.rate), theirs: fmt.Sprintf("%.0f/s", peers[best].rate),
			peer: best, ratio: fmt.Sprintf("%.2f", ratio), met: ratio >= times,
		}
	}
}

// interleave returns each entrant's samples. Every round starts with another
// entrant, so that none is always first.
func (r row) interleave(ctx context.Context, rounds int, scratch string) ([][]sample, error) {
	samples := make([][]sample, len(r.entrants))
	for round := range rounds {
		for turn := range r.entrants {
			i := (round + turn) % len(r.entrants)
			fmt.Fprintf(os.Stderr, "%s, run %d of %d: %s\n", r.name, round+1, rounds, r.entrants[i].name)
			s, err := r.entrants[i].runIn(ctx, scratch)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", r.name, r.entrants[i].name, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	return samples, nil
}

func (e entrant) runIn(ctx context.Context, scratch string) (sample, error) {
	dir, err := os.MkdirTemp(scratch, "run-")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	return e.run(ctx, dir)
}

// medians takes the median of each figure by itself.
func medians(runs []sample) sample {
	return sample{
		rate:   percentile(sorted(runs, func(s sample) float64 { return s.rate }), 50),
		p50:    percentile(sorted(runs, func(s sample) time.Duration { return s.p50 }), 50),
		p99:    percentile(sorted(runs, func(s sample) time.Duration { return s.p99 }), 50),
		cpu:    percentile(sorted(runs, func(s sample) time.Duration { return s.cpu }), 50),
		memory: percentile(sorted(runs, func(s sample) int64 { return s.memory }), 50),
		value:  percentile(sorted(runs, func(s sample) float64 { return s.value }), 50),
		stored: percentile(sorted(runs, func(s sample) int { return s.stored }), 50),
	}
}
