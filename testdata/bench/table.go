package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// allRows lists the table's rows in order.
func allRows(ctx context.Context, s settings, built programs, scratch string) []row {
	c := newContenders(ctx, s, built, scratch)
	return slices.Concat(
		[]row{c.sendRow(), c.streamsRow(), c.longStreamRow()},
		queueRows(ctx, s, built, scratch),
		[]row{c.mcpRow(), c.idleStreamsRow(), idleNodesRow(built.agora), c.startRow()},
	)
}

// pickRows returns the rows named in a comma-separated list, or all for an empty one.
func pickRows(rows []row, only string) ([]row, error) {
	if only == "" {
		return rows, nil
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	var picked []row
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("-only: there is no row %q; choose from %s", name, strings.Join(names, ", "))
		}
		picked = append(picked, rows[i])
	}
	return picked, nil
}

// runTable measures the rows and prints them. One that fails does not cost the others their figures.
func runTable(ctx context.Context, s settings, built programs, scratch string) error {
	rows, err := pickRows(allRows(ctx, s, built, scratch), s.only)
	if err != nil {
		return err
	}
	setting := machine()
	if !s.alone {
		version, err := exec.CommandContext(ctx, s.nodeJS, "--version").Output()
		if err != nil {
			return fmt.Errorf("a peer needs Node.js; name it with -node, or leave the peers out with -alone: %w", err)
		}
		setting += ", Node.js " + strings.TrimSpace(string(version))
	}
	var outcomes []outcome
	var failures error
	for _, r := range rows {
		if s.alone {
			r.entrants = r.entrants[:1]
		}
		samples, err := r.interleave(ctx, s.runs, scratch)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcomes, failures = append(outcomes, outcome{r, samples, err}), errors.Join(failures, err)
	}
	fmt.Printf("%s. Medians of %d runs. CPU time is per operation, and memory is the peak.\n", setting, s.runs)
	if len(s.agoraFlags) > 0 {
		fmt.Printf("Agora is not as shipped: it has %s\n", strings.Join(s.agoraFlags, " "))
	}
	if s.profileDir != "" {
		fmt.Printf("Agora was being profiled, into %s\n", s.profileDir)
	}
	if !s.alone {
		printTable(os.Stdout, outcomes)
	}
	printDetail(os.Stdout, outcomes)
	return failures
}
