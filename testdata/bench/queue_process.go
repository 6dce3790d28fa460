package main

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/agora/agora/testdata/bench/queue"
)

// runQueueProgram waits for a program's report, and then kills it with no chance to save anything.
func runQueueProgram(ctx context.Context, dir string, env []string, program string, args ...string) (report queue.Report, used processUsage, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append(args, "-hold")...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(slices.DeleteFunc(os.Environ(), isTuning), env...)
	_, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return report, used, err
	}
	line, err := bufio.NewReader(stdout).ReadBytes('\n')
	if err == nil {
		used, err = process(cmd.Process.Pid).usage()
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if err != nil {
		return report, used, fmt.Errorf("no report: %w\n%s", err, &stderr)
	}
	err = json.Unmarshal(line, &report, jsonv1.FormatDurationAsNano(true))
	return report, used, err
}

// processUsage is what a running process has used so far.
type processUsage struct {
	cpu  time.Duration
	peak int64 // resident bytes
}

func (p process) usage() (processUsage, error) {
	cpu, cpuErr := p.cpuSoFar()
	peak, memoryErr := p.memory(peakResident)
	return processUsage{cpu, peak}, errors.Join(cpuErr, memoryErr)
}

// usageOfPostgres adds up the CPU time of a server's processes. It leaves out
// their memory, which is mostly shared and would be counted many times.
func usageOfPostgres(ctx context.Context, url string) (processUsage, error) {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return processUsage{}, err
	}
	defer db.Close()
	// A backend's time moves to the postmaster when it ends, so none may be ending.
	const query = `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1) || ' ' || string_agg(pid::text, ' '),
		count(*) FILTER (WHERE backend_type = 'client backend') FROM pg_stat_activity`
	var pids string
	for clients := 0; clients != 1; {
		if err := errors.Join(db.QueryRowContext(ctx, query).Scan(&pids, &clients), idleFor(ctx, 50*time.Millisecond)); err != nil {
			return processUsage{}, err
		}
	}
	var total processUsage
	for field := range strings.FieldsSeq(pids) {
		pid, _ := strconv.Atoi(field)
		cpu, err := process(pid).cpuSoFar()
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return processUsage{}, err
		}
		total.cpu += cpu
	}
	return total, nil
}
