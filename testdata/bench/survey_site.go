package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	agoraclient "github.com/agora/agora/pkg/client"
)

// surveySite is `agora start` with its own node, holding scale times the usual input.
type surveySite struct {
	site
	prosaist
	scale int
	admin *agoraclient.Client
}

func newSurveySite(program, scratch string, scale int) (*surveySite, error) {
	dir, err := os.MkdirTemp(scratch, "survey-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	tokens := map[string]string{"admin": rand.Text() + rand.Text()}
	return &surveySite{site: site{program: program, dir: dir, tokens: tokens}, prosaist: newProsaist(uint64(scale)), scale: scale}, err
}

func (s *surveySite) serve(ctx context.Context, flags ...string) (err error) {
	if s.server, err = startAgora(ctx, s.program, s.dir, s.tokens["admin"], flags...); err != nil {
		return err
	}
	s.admin, err = agoraclient.New(s.url(), s.tokens["admin"], nil)
	return err
}

func (s *surveySite) url() string { return "http://" + s.server.address }

// command runs the CLI, which must succeed, and returns its stdout and its time from start to exit.
func (s *surveySite) command(ctx context.Context, stdin string, args ...string) (string, time.Duration, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = s.dir, strings.NewReader(stdin), &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isTuning), "AGORA_HOME="+filepath.Join(s.dir, "home"), "AGORA_API_TOKEN="+s.tokens["admin"])
	begin := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return "", 0, fmt.Errorf("agora %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), time.Since(begin), nil
}

// printing is a job that runs the CLI, whose stdout must have mark that many times.
func (s *surveySite) printing(mark string, times int, args ...string) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		out, took, err := s.command(ctx, "", args...)
		if got := strings.Count(out, mark); err == nil && got != times {
			err = fmt.Errorf("printed %q %d times, not %d: %.1000s", mark, got, times, out)
		}
		return took, err
	}
}

// completeDispatch sends a request to the site's own node, and waits for its result.
func (s *surveySite) completeDispatch(ctx context.Context, request agora.Request) (agora.Dispatch, error) {
	d, err := s.admin.DispatchCreate(ctx, agora.DispatchCreateParams{Request: request})
	if err == nil {
		d, err = s.admin.DispatchGet(ctx, agora.DispatchGetParams{ID: d.ID, WaitMS: longestWait})
	}
	if err == nil && d.Status != agora.Completed {
		err = fmt.Errorf("%s is %s: %s", d.ID, d.Status, d.Error)
	}
	return d, err
}

const longestWait = int(agora.MaxWait / time.Millisecond)
