package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/testdata/bench/script"
)

const (
	idleStreams = 10_000
	// settleTime is how long a server is left alone before its memory is read.
	settleTime = 2 * time.Second
)

func (c *contenders) idleStreamsRow() row {
	return row{
		name: "idle-streams", work: "10,000 open idle streams", target: "less memory per stream",
		entrants: []entrant{c.scripted("idle-streams").in(holdStreams, "claimed", "pending"), c.jsSDK(nodeForMemory).in(holdStreams)},
		judge: func(ours sample, peers []sample) verdict {
			each := func(s sample) string { return fmt.Sprintf("%.1f KiB each", s.value/1024) }
			return verdict{ours: each(ours), theirs: each(peers[0]), ratio: fmt.Sprintf("%.2f", ours.value/peers[0].value), met: ours.value < peers[0].value}
		},
	}
}

// holdStreams opens streams of tasks that never end. The value is the resident bytes that each adds.
func holdStreams(ctx context.Context, s *server) (sample, int, error) {
	before, err := s.memory(resident)
	if err != nil {
		return sample{}, 0, err
	}
	// The streams end with the trial, but not before the server is measured.
	held, release := context.WithTimeout(ctx, 2*time.Minute)
	defer release()
	ended := make(chan error, idleStreams)
	err = inParallel(ctx, idleStreams, func(context.Context, int) error { return holdStream(held, s, ended) })
	if err != nil {
		return sample{}, 0, err
	}
	select {
	case err := <-ended:
		return sample{}, 0, errors.Join(errors.New("a stream ended"), err)
	case <-time.After(settleTime):
	}
	after, memoryErr := s.memory(resident)
	cpu, cpuErr := s.cpuSoFar()
	return sample{value: float64(after-before) / idleStreams, cpu: cpu / idleStreams}, idleStreams, errors.Join(memoryErr, cpuErr)
}

// holdStream returns once its stream has given the task, and reads on until ctx ends.
func holdStream(ctx context.Context, s *server, ended chan<- error) error {
	c, err := dial(s)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = c.conn.Close() })
	body, err := c.post("/a2a", sendRequest("SendStreamingMessage", script.Hold))
	if err != nil {
		return err
	}
	for frame, err := range c.frames(body) {
		if err != nil {
			return err
		}
		if frame.Task.Status.State != "TASK_STATE_SUBMITTED" {
			break
		}
		go func() {
			_, err := io.Copy(io.Discard, body)
			ended <- err
		}()
		return nil
	}
	return errors.New("a stream did not start with its task")
}

func (c *contenders) startRow() row {
	agoraStart := c.ours(func(ctx context.Context, dir string) (*server, error) {
		s, err := startAgora(ctx, c.agora, dir, c.adminToken, c.agoraFlags...)
		if err != nil {
			return nil, err
		}
		if _, err := s.rest(ctx, c.adminToken, http.MethodGet, "/api/health", "", new(agora.Object)); err != nil {
			s.kill()
			return nil, s.withLog(err)
		}
		s.readyAfter = time.Since(s.started)
		return s, nil
	})
	return row{
		name: "start", work: "Start to ready; idle memory", target: "100 ms; 45 MiB",
		entrants: []entrant{agoraStart.in(sitIdle, "completed")},
		judge: func(ours sample, _ []sample) verdict {
			return verdict{
				ours:   fmt.Sprintf("%.0f ms; %.1f MiB", ms(ours.p50), ours.value/(1<<20)),
				theirs: "the Node.js original, not run here: 545 ms; 168 MiB",
				met:    ours.p50 <= 100*time.Millisecond && ours.value <= 45<<20,
			}
		},
	}
}

// sitIdle has a new server do one task and then nothing. The value is its resident bytes.
func sitIdle(ctx context.Context, s *server) (sample, int, error) {
	if _, _, err := drive(ctx, s, blockingSend, 1, 0); err != nil {
		return sample{}, 0, err
	}
	time.Sleep(settleTime)
	idle, memoryErr := s.memory(resident)
	cpu, cpuErr := s.cpuSoFar()
	return sample{p50: s.readyAfter, value: float64(idle), cpu: cpu}, 1, errors.Join(memoryErr, cpuErr)
}
