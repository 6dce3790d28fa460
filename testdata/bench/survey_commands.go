package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// commandJobs times the start of every command, and the small ones that no other part has.
func commandJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	if err := s.serve(ctx); err != nil {
		return nil, err
	}
	tokens := 20 * s.scale
	if err := inParallel(ctx, tokens, func(ctx context.Context, i int) error {
		_, err := s.post(ctx, "admin", "/api/client-tokens", map[string]string{"client": fmt.Sprint("editor-", i)}, new(agora.Object))
		return err
	}); err != nil {
		return nil, err
	}
	starts, err := s.commandStarts(ctx)
	if err != nil {
		return nil, err
	}
	return []surveyJob{
		{fmt.Sprintf("Start of %d commands: the median", len(starts)), tokens, "tokens", measured(middle(starts))},
		{"The slowest", tokens, "tokens", measured(slices.Max(starts))},
		{"`tokens list`", tokens, "tokens", s.printing("editor-", tokens, "tokens", "list")},
		{"`audit --limit`", tokens, "listed", s.printing(`"action"`, tokens, "audit", "--json", fmt.Sprint("--limit=", tokens))},
		{"`doctor`", tokens, "tokens", s.printing(`"fail"`, 0, "doctor", "--json")},
	}, nil
}

// commandStarts times the help of a command and of all below it, which it finds as a shell completes
// them. Each has the better of two tries, since the worst of so many single ones would be noise.
func (s *surveySite) commandStarts(ctx context.Context, command ...string) ([]time.Duration, error) {
	var help string
	best := time.Hour
	for range 2 {
		out, took, err := s.command(ctx, "", append(slices.Clone(command), "--help")...)
		if err != nil {
			return nil, err
		} else if !strings.Contains(out, "\n  agora "+strings.Join(command, " ")) {
			return nil, fmt.Errorf("the help of %q has no usage: %s", command, out)
		}
		help, best = out, min(best, took)
	}
	starts := []time.Duration{best}
	if !strings.Contains(help, "[command] --help") {
		return starts, nil
	}
	offered, _, err := s.command(ctx, "", slices.Concat([]string{"__complete"}, command, []string{""})...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(offered) {
		if name, _, ok := strings.Cut(line, "\t"); ok {
			below, err := s.commandStarts(ctx, append(slices.Clone(command), name)...)
			if err != nil {
				return nil, err
			}
			starts = append(starts, below...)
		}
	}
	return starts, nil
}
