// Package queue is the load that Agora and River both run, each in a program of
// its own: jobs are enqueued one at a time, and each is answered with its prompt.
package queue

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"time"
)

// Queue is a durable queue with its workers running.
type Queue interface {
	// Enqueue returns once the job is stored. It is called concurrently.
	Enqueue(ctx context.Context, prompt string) error
	// Settle is called once every job has started, and returns when their results are stored.
	Settle(ctx context.Context) error
}

// Program is what differs between the contenders.
type Program struct {
	// Start runs a queue whose workers answer each job with work(prompt).
	Start func(ctx context.Context, s Settings, work func(prompt string) string) (Queue, error)
	// Results calls found for each completed job in a database that nobody has open.
	Results func(ctx context.Context, database string, found func(prompt, answer string)) error
}

// Settings are the flags that a [Program] must heed.
type Settings struct {
	Database string // a SQLite file or a PostgreSQL URL
	Idle     bool   // the load is one job at a time
}

// Report is the line of JSON that a program prints.
type Report struct {
	Jobs     int
	Rate     float64       `json:",omitzero"` // jobs per second, to the last stored result
	P50, P99 time.Duration `json:",omitzero"` // from enqueue to start, when idle
	Syncs    int64         `json:",omitzero"` // that were delayed
}

// timeout bounds a whole run, so that a lost job is an error and not a hang.
const timeout = time.Minute

// Main runs the program as its flags say, and exits.
func (p Program) Main() {
	if err := p.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (p Program) run() error {
	var s Settings
	flag.StringVar(&s.Database, "db", "", "a new SQLite `file`, or the URL of an empty PostgreSQL database")
	flag.BoolVar(&s.Idle, "idle", false, "time lone jobs from enqueue to start, in place of the top rate")
	duration := flag.Duration("time", 2*time.Second, "enqueue for this long")
	syncDelay := flag.Duration("sync-delay", 0, "add this to each of SQLite's syncs")
	profile := flag.String("cpuprofile", "", "write a CPU profile of the load to this `file`")
	count := flag.Bool("count", false, "check and count the results of an earlier run")
	hold := flag.Bool("hold", false, "after the report, stay until killed or until stdin ends")
	flag.Parse()
	if s.Database == "" {
		return errors.New("-db is required")
	}
	ctx, cancel := context.WithTimeout(context.Background(), *duration+timeout)
	defer cancel()

	var report Report
	var err error
	if *count {
		report.Jobs, err = p.count(ctx, s.Database)
	} else {
		report, err = p.measure(ctx, s, *duration, *syncDelay, *profile)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(report)
	}
	if err == nil && *hold {
		_, err = io.Copy(io.Discard, os.Stdin)
	}
	return err
}

func (p Program) measure(ctx context.Context, s Settings, duration, syncDelay time.Duration, profile string) (Report, error) {
	if syncDelay > 0 {
		delaySyncs(syncDelay)
	}
	l := newLoad()
	q, err := p.Start(ctx, s, l.work)
	if err != nil {
		return Report{}, err
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return Report{}, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return Report{}, err
		}
		defer pprof.StopCPUProfile()
	}
	drive := l.flood
	if s.Idle {
		drive = l.trickle
	}
	before := delayedSyncs.Load()
	report, err := drive(ctx, q, duration)
	report.Syncs = delayedSyncs.Load() - before
	// Each producer waits for a sync, so fewer means a missed delay or a job that was not durable.
	if err == nil && syncDelay > 0 && report.Syncs*Producers < int64(report.Jobs) {
		err = fmt.Errorf("%d jobs from %d producers took only %d delayed syncs", report.Jobs, Producers, report.Syncs)
	}
	return report, err
}

func (p Program) count(ctx context.Context, database string) (int, error) {
	seen := map[string]bool{}
	var wrong error
	err := p.Results(ctx, database, func(prompt, answer string) {
		if answer != prompt || seen[prompt] {
			wrong = fmt.Errorf("the job %q has the answer %q, or is stored twice", prompt, answer)
		}
		seen[prompt] = true
	})
	return len(seen), errors.Join(err, wrong)
}
