package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

type growthSettings struct {
	history  int
	samples  int
	database string // empty for both
}

// phase is a state of the stores in which every probe is timed.
type phase struct {
	name    string
	prepare func(ctx context.Context, short, long *site) error
}

func phases(d *dialect, history int) []phase {
	all := []phase{{"As loaded", func(context.Context, *site, *site) error { return nil }}}
	if d.analyze != "" {
		all[0].name = "Before ANALYZE"
		all = append(all, phase{"After ANALYZE", func(ctx context.Context, short, long *site) error {
			return errors.Join(short.exec(ctx, d.analyze), long.exec(ctx, d.analyze))
		}})
	}
	// Only the long store gets these, so that the short one stays the yardstick.
	churn, queue := history/50, history/10
	return append(all,
		phase{fmt.Sprintf("After churn of %d", churn), func(ctx context.Context, _, long *site) error {
			return inParallel(ctx, churn, func(ctx context.Context, _ int) error {
				_, err := long.cycle(ctx)
				return err
			})
		}},
		phase{fmt.Sprintf("With %d pending", queue), func(ctx context.Context, _, long *site) error {
			return long.enqueue(ctx, queue)
		}},
	)
}

func runGrowth(ctx context.Context, s growthSettings, program, scratch string) error {
	chosen := slices.DeleteFunc([]*dialect{sqliteDialect, postgresDialect}, func(d *dialect) bool {
		return s.database != "" && s.database != d.kind
	})
	if len(chosen) == 0 || s.history < seedSize || s.samples < 1 {
		return fmt.Errorf("-db must be sqlite or postgres, -history at least %d and -samples at least 1", seedSize)
	}
	fmt.Printf("%s. Medians of %d requests in ms, with %d and with %d finished dispatches, and their ratio.\n", machine(), s.samples, seedSize, s.history)
	for _, d := range chosen {
		if err := measureGrowth(ctx, s, d, program, scratch); err != nil {
			return fmt.Errorf("%s: %w", d.kind, err)
		}
	}
	return nil
}

func measureGrowth(ctx context.Context, s growthSettings, d *dialect, program, scratch string) error {
	var sites [2]*site
	for i, size := range []int{seedSize, s.history} {
		fmt.Fprintf(os.Stderr, "%s: loading %d dispatches\n", d.kind, size)
		sites[i] = &site{dialect: d, program: program}
		defer sites[i].close()
		if err := sites[i].open(ctx, scratch, size); err != nil {
			return err
		}
	}
	var table growthTable
	for _, p := range phases(d, s.history) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", d.kind, p.name)
		if err := p.prepare(ctx, sites[0], sites[1]); err != nil {
			return err
		}
		rows, err := compareAll(ctx, sites, s.samples)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		table.phases, table.cells = append(table.phases, p.name), append(table.cells, rows)
	}
	table.print(os.Stdout, d.kind)
	return measurePrune(ctx, sites[1], s)
}

// comparisonRow is the median of one request on the short store and on the long one.
type comparisonRow struct {
	name        string
	short, long time.Duration
}

func compareAll(ctx context.Context, sites [2]*site, samples int) ([]comparisonRow, error) {
	for _, s := range sites {
		if err := s.renewRunning(ctx); err != nil {
			return nil, err
		}
	}
	var rows []comparisonRow
	for _, p := range probes {
		more, err := compare(ctx, sites, samples, p)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	more, err := compareSweeps(ctx, sites, samples)
	return append(rows, more...), err
}

// compare runs a probe on the two stores by turns, so that whatever else the
// machine does slows both alike.
func compare(ctx context.Context, sites [2]*site, samples int, p probe) ([]comparisonRow, error) {
	const warmUp = 10
	var taken [2]timings
	for i := -warmUp; i < samples; i++ {
		for _, side := range []int{i & 1, 1 - i&1} {
			times, err := p.run(sites[side], ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.names[0], err)
			}
			if i >= 0 {
				taken[side] = append(taken[side], times)
			}
		}
	}
	rows := make([]comparisonRow, len(p.names))
	for i, name := range p.names {
		rows[i] = comparisonRow{name, taken[0].percentile(i, 50), taken[1].percentile(i, 50)}
	}
	return rows, nil
}

// timings holds, for each run of a probe, the time of each of its requests.
type timings [][]time.Duration

func (t timings) percentile(request, p int) time.Duration {
	return percentile(sorted(t, func(run []time.Duration) time.Duration { return run[request] }), p)
}
