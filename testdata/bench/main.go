// Command bench measures Agora beside its peers, each in its own process, under
// the same load. docs/performance.md describes the method.
//
//	go -C testdata/bench run . [flags] [-- flags for agora start]
//
// With -growth it measures Agora with a long history beside Agora with a short one,
// with -dashboard the dashboard in a browser, and with -survey all else that users call.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

type settings struct {
	runs       int
	runTime    time.Duration
	only       string
	alone      bool
	nodeJS     string
	profileDir string
	agoraFlags []string
	growth     bool
	dashboard  bool
	survey     bool
	growthSettings
}

func main() {
	var s settings
	flag.IntVar(&s.runs, "runs", 3, "runs of each server, interleaved")
	flag.DurationVar(&s.runTime, "time", 2*time.Second, "length of a timed run")
	flag.StringVar(&s.only, "only", "", "measure only these `rows`, such as send,streams")
	flag.BoolVar(&s.alone, "alone", false, "leave the peers out, and print only the detail")
	flag.StringVar(&s.nodeJS, "node", cmp.Or(os.Getenv("AGORA_TEST_NODE"), "node"), "the Node.js `program` that runs @a2a-js/sdk")
	flag.Func("cpuprofile", "write Agora's profiles of A2A and MCP rows to this `folder`, as ROW.cpu and ROW.allocs", func(dir string) (err error) {
		if s.profileDir, err = filepath.Abs(dir); err != nil {
			return err
		}
		return os.MkdirAll(dir, 0o750)
	})
	flag.BoolVar(&s.growth, "growth", false, "compare a long history with a short one, in place of the peers")
	flag.BoolVar(&s.dashboard, "dashboard", false, "time the dashboard in headless Chromium, in place of the peers")
	flag.BoolVar(&s.survey, "survey", false, "time all else that users call, small and large, in place of the peers")
	flag.IntVar(&s.history, "history", 1_000_000, "with -growth: finished dispatches in the long history")
	flag.IntVar(&s.samples, "samples", 201, "with -growth: timed requests of each kind, on each store")
	flag.StringVar(&s.database, "db", "", "with -growth: only sqlite, or only postgres; with -dashboard: which, by default sqlite")
	flag.Parse()
	s.agoraFlags = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	if s.runs < 1 || s.runTime <= 0 {
		return errors.New("-runs and -time must be above zero")
	}
	scratch, err := os.MkdirTemp("", "agora-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	built, err := build(ctx, scratch)
	if err != nil {
		return err
	}
	if s.growth {
		return runGrowth(ctx, s.growthSettings, built.agora, scratch)
	}
	if s.dashboard {
		return runDashboard(ctx, s, built.agora, scratch)
	}
	if s.survey {
		return runSurvey(ctx, built.agora, scratch, s.only)
	}
	return runTable(ctx, s, built, scratch)
}
