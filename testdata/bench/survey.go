package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// scales are the sizes of the survey's two servers, as multiples of the usual.
var scales = [2]int{1, 10}

// surveySamples is how often a job is timed at each scale.
const surveySamples = 9

// surveyPart is some work, and the pair of new servers that it is timed on.
type surveyPart struct {
	name string
	// prepare starts the server, fills it, and returns the same jobs at each scale.
	prepare func(context.Context, *surveySite) ([]surveyJob, error)
}

var surveyParts = []surveyPart{
	{"commands", commandJobs},
	{"lists", listJobs},
	{"prompts", promptJobs},
	{"runs", runJobs},
	{"records", recordJobs},
	{"governed", governedJobs},
}

// surveyJob is one row of the table, at one scale.
type surveyJob struct {
	name string
	size int    // of its input
	unit string // of size
	// run does the work once, checks the answer, and returns how long a user waited.
	run func(context.Context) (time.Duration, error)
}

// measured is a job that was timed while its site was prepared.
func measured(took time.Duration) func(context.Context) (time.Duration, error) {
	return func(context.Context) (time.Duration, error) { return took, nil }
}

// runSurvey times the parts that only names, with commas, or all of them.
func runSurvey(ctx context.Context, program, scratch, only string) error {
	var table strings.Builder
	for _, part := range surveyParts {
		if only != "" && !slices.Contains(strings.Split(only, ","), part.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "surveying", part.name)
		if err := part.measure(ctx, program, scratch, &table); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	if table.Len() == 0 {
		return fmt.Errorf("the survey has no part named %s; docs/performance.md lists them", only)
	}
	fmt.Printf("%s, SQLite.\n\n| Work | Input | Small, ms | Large, ms | Ratio |\n|---|---|--:|--:|--:|\n%s", machine(), &table)
	return nil
}

func (p surveyPart) measure(ctx context.Context, program, scratch string, table *strings.Builder) error {
	var jobs [2][]surveyJob
	for i, scale := range scales {
		s, err := newSurveySite(program, scratch, scale)
		if err != nil {
			return err
		}
		defer s.close()
		if jobs[i], err = p.prepare(ctx, s); err != nil {
			return err
		}
	}
	for row, small := range jobs[0] {
		large := jobs[1][row]
		medians, err := timeByTurns(ctx, [2]surveyJob{small, large})
		if err != nil {
			return err
		}
		table.WriteString(surveyRow(small, large, medians))
	}
	return nil
}

func timeByTurns(ctx context.Context, jobs [2]surveyJob) (medians [2]time.Duration, err error) {
	var times [2][]time.Duration
	for range surveySamples {
		for i, job := range jobs {
			took, err := job.run(ctx)
			if err != nil {
				return medians, fmt.Errorf("%s, with %d %s: %w", job.name, job.size, job.unit, err)
			}
			times[i] = append(times[i], took)
		}
	}
	return [2]time.Duration{middle(times[0]), middle(times[1])}, nil
}

func middle(times []time.Duration) time.Duration {
	return percentile(slices.Sorted(slices.Values(times)), 50)
}

// surveyRow has a bold ratio if the time grew faster than the input.
func surveyRow(small, large surveyJob, medians [2]time.Duration) string {
	growth := float64(medians[1]) / float64(medians[0])
	ratio := fmt.Sprintf("%.1f", growth)
	if growth > float64(large.size)/float64(small.size) {
		ratio = "**" + ratio + "**"
	}
	return fmt.Sprintf("| %s | %d, %d %s | %.1f | %.1f | %s |\n", small.name, small.size, large.size, small.unit, inMS(medians[0]), inMS(medians[1]), ratio)
}
