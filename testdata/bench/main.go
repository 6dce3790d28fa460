// Command bench measures Agora beside its peers, each in its own process, under
// the same load. docs/performance.md describes the method.
//
//	go -C testdata/bench run . [flags] [-- flags for agora start]
//
// With -growth it measures Agora with a long history beside Agora with a short one,
// and with -dashboard the dashboard in a browser.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type settings struct {
	runs       int
	requests   int
	clients    int
	maxTime    time.Duration
	agoraFlags []string
	growth     bool
	dashboard  bool
	growthSettings
}

// comparison is one table of the report. Its first contender is Agora.
type comparison struct {
	title      string
	clients    int
	request    request
	contenders []contender
}

func comparisons(s settings, built programs) []comparison {
	return []comparison{{
		title:   "A2A blocking SendMessage",
		clients: s.clients,
		request: blockingSend,
		contenders: []contender{
			shippedAgora(built.agora, s.agoraFlags),
			peer("a2a-go, as shipped", built.a2aGo),
			peer("a2a-go, GOGC=800", built.a2aGo, "GOGC=800"),
		},
	}}
}

func main() {
	var s settings
	flag.IntVar(&s.runs, "runs", 3, "runs of each server, interleaved")
	flag.IntVar(&s.requests, "requests", 30_000, "timed requests in a run, after a warm-up of a tenth as many")
	flag.IntVar(&s.clients, "clients", 64, "clients, each with one connection and one request in flight")
	flag.DurationVar(&s.maxTime, "max-time", 30*time.Second, "end a run after this long, with fewer requests")
	flag.BoolVar(&s.growth, "growth", false, "compare a long history with a short one, in place of the peers")
	flag.BoolVar(&s.dashboard, "dashboard", false, "time the dashboard in headless Chromium, in place of the peers")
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
	if s.runs < 1 || s.requests < 1 || s.clients < 1 || s.maxTime <= 0 {
		return errors.New("-runs, -requests, -clients and -max-time must be above zero")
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
	printSettings(os.Stdout, s)
	for _, c := range comparisons(s, built) {
		results := make([][]result, len(c.contenders))
		for run := range s.runs {
			// Each run starts with another server, so that none is always first.
			for turn := range c.contenders {
				i := (run + turn) % len(c.contenders)
				r, err := measure(ctx, s, c, c.contenders[i], scratch)
				if err != nil {
					return fmt.Errorf("%s: %w", c.contenders[i].name, err)
				}
				fmt.Fprintf(os.Stderr, "run %d of %d: %s: %.0f/s\n", run+1, s.runs, c.contenders[i].name, r.rate)
				results[i] = append(results[i], r)
			}
		}
		printTable(os.Stdout, c, results)
	}
	return nil
}

// result is one run of one server.
type result struct {
	rate     float64 // requests per second
	p50, p99 time.Duration
	cpu      time.Duration // of the server, per request
	answered int           // warm-up included
	stored   int           // found again after a restart
}

// measure starts a fresh server, warms it up, times it, and kills it.
func measure(ctx context.Context, s settings, c comparison, who contender, scratch string) (result, error) {
	dir, err := os.MkdirTemp(scratch, "run-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	server, err := who.start(ctx, dir)
	if err != nil {
		return result{}, err
	}
	defer server.kill()

	warmUp, _, err := drive(ctx, server, c.request, c.clients, s.requests/10, s.maxTime)
	if err != nil {
		return result{}, server.withLog(err)
	}
	latencies, elapsed, err := drive(ctx, server, c.request, c.clients, s.requests, s.maxTime)
	if err != nil {
		return result{}, server.withLog(err)
	}
	if len(latencies) == 0 {
		return result{}, errors.New("-max-time ended the run before its first request")
	}
	answered := len(warmUp) + len(latencies)
	r := result{
		rate:     float64(len(latencies)) / elapsed.Seconds(),
		p50:      percentile(latencies, 50),
		p99:      percentile(latencies, 99),
		cpu:      server.kill() / time.Duration(answered),
		answered: answered,
	}
	if who.countStored == nil {
		return r, nil
	}
	if r.stored, err = who.countStored(ctx, dir); err == nil && r.stored != answered {
		err = fmt.Errorf("answered %d requests, but has %d completed dispatches after a restart", answered, r.stored)
	}
	return r, err
}
