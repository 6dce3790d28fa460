package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"
)

// queueRows are the rows beside River. Both sides run the load of package queue.
func queueRows(ctx context.Context, s settings, built programs, scratch string) []row {
	program := func(pkg string) func() (string, error) {
		return sync.OnceValues(func() (string, error) {
			dir, err := os.MkdirTemp(scratch, "bin-") // one of them is also named agora
			if err != nil {
				return "", err
			}
			return compile(ctx, dir, ".", pkg)
		})
	}
	agoraQueue, river := program("./queue/agora"), program("./peers/river")
	// beside sets River up once for each size of its pool of connections.
	beside := func(ours queueRun, pools []string, flags ...string) []entrant {
		ours.program, ours.flags = agoraQueue, append([]string{"-time", s.runTime.String()}, flags...)
		entrants := []entrant{{"Agora", ours.run}}
		for _, pool := range pools {
			theirs := queueRun{program: river, dialect: ours.dialect, env: []string{"GOGC=800"}, flags: append([]string{"-pool", pool}, ours.flags...)}
			entrants = append(entrants, entrant{"River, pool of " + pool, theirs.run})
		}
		return entrants
	}
	onSQLite, onPostgres := queueRun{dialect: sqliteDialect}, queueRun{dialect: postgresDialect}
	overREST := queueRun{dialect: sqliteDialect, store: built.agora}
	// River advises one connection to SQLite, but is sometimes faster with more.
	one, many, both := []string{"1"}, []string{"16"}, []string{"1", "16"}
	return []row{{
		name: "queue", work: "Enqueue, claim, complete on SQLite, in process", target: "5 times",
		entrants: beside(onSQLite, both), judge: timesTheRate(5),
	}, {
		name: "queue-rest", work: "The same over REST, with a node in another process", target: "2 times River in process",
		entrants: beside(overREST, both), judge: timesTheRate(2),
	}, {
		name: "queue-postgres", work: "The same on PostgreSQL, in process", target: "2 times",
		entrants: beside(onPostgres, many), judge: timesTheRate(2),
	}, {
		name: "queue-slow-sync", work: "The same on SQLite, in process, with 2 ms added to each sync", target: "5 times",
		entrants: beside(onSQLite, both, "-sync-delay", "2ms"), judge: timesTheRate(5),
	}, {
		name: "queue-latency", work: "Idle: enqueue to agent start on a remote node", target: "half its p50 and p99",
		entrants: beside(overREST, one, "-idle"), judge: halfTheLatency,
	}}
}

func halfTheLatency(ours sample, peers []sample) verdict {
	theirs := peers[0]
	show := func(s sample) string { return fmt.Sprintf("p50 %.2f ms, p99 %.2f ms", ms(s.p50), ms(s.p99)) }
	return verdict{
		ours: show(ours), theirs: show(theirs),
		ratio: fmt.Sprintf("%.2f, %.2f", ms(ours.p50)/ms(theirs.p50), ms(ours.p99)/ms(theirs.p99)),
		met:   2*ours.p50 <= theirs.p50 && 2*ours.p99 <= theirs.p99,
	}
}

// queueRun is one way to run a program of package queue.
type queueRun struct {
	program    func() (string, error)
	flags, env []string
	dialect    *dialect
	// store, if set, is the path of `agora`. The store then has a process of
	// its own, which the program's producers and its node reach over REST.
	store string
}

func (q queueRun) run(ctx context.Context, dir string) (sample, error) {
	program, err := q.program()
	if err != nil {
		return sample{}, err
	}
	database, drop, err := q.dialect.create(dir)
	if drop != nil {
		defer drop()
	}
	if err != nil {
		return sample{}, err
	}
	s, err := q.loadAndKill(ctx, program, dir, database)
	if err != nil {
		return sample{}, err
	}
	counted, _, err := runQueueProgram(ctx, dir, nil, program, "-db", database, "-count")
	if err == nil && counted.Jobs != s.stored {
		err = fmt.Errorf("ran %d jobs, but has %d results after a kill", s.stored, counted.Jobs)
	}
	return s, err
}

// loadAndKill returns the number of jobs that must be found as the sample's stored.
func (q queueRun) loadAndKill(ctx context.Context, program, dir, database string) (sample, error) {
	args := append([]string{"-db", database}, q.flags...)
	env := append([]string{"TMPDIR=" + dir}, q.env...)
	serverUsage := func() (processUsage, error) { return processUsage{}, nil }
	switch {
	case q.store != "":
		token := rand.Text() + rand.Text()
		store, err := startAgora(ctx, q.store, dir, token, "--no-node", "--db", database)
		if err != nil {
			return sample{}, err
		}
		defer store.kill()
		args, env = append(args, "-url", "http://"+store.address), append(env, "AGORA_API_TOKEN="+token)
		serverUsage = store.process().usage
	case q.dialect == postgresDialect:
		serverUsage = func() (processUsage, error) { return usageOfPostgres(ctx, database) }
	}
	before, err := serverUsage()
	if err != nil {
		return sample{}, err
	}
	report, used, err := runQueueProgram(ctx, dir, env, program, args...)
	if err != nil {
		return sample{}, err
	}
	after, err := serverUsage()
	return sample{
		rate: report.Rate, p50: report.P50, p99: report.P99, stored: report.Jobs, note: unlessZero("%.0f delayed syncs", float64(report.Syncs)),
		cpu: (used.cpu + after.cpu - before.cpu) / time.Duration(report.Jobs), memory: used.peak + after.peak,
	}, err
}
