//go:build unix

package main

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// ranOnce checks a whole log: one attempt, whose text and only result are the answer.
func ranOnce(t *testing.T, log []agora.Event, j job, answer string) {
	t.Helper()
	check.Equal(t, "streamed text", streamedText(log), answer)
	check.Equal(t, "runs of the agent", j.attempts(), []string{"1"})
	check.Equal(t, "starts, results and late results",
		[]int{count(log, agora.EventStarted), count(log, agora.EventFinished), count(log, agora.EventLateResult)}, []int{1, 1, 0})
	outcome := log[len(log)-1].Outcome
	check.Equal(t, "status", outcome.Status, agora.Completed)
	check.Equal(t, "stored answer", outcome.Answer(), answer)
}

// flood creates dispatches from several callers until the server dies. It
// returns once some are acknowledged; its result then waits for the rest.
func flood(t *testing.T, store agora.Service, target string) (acknowledged func() map[string]string) {
	var callers sync.WaitGroup
	var mu sync.Mutex
	var n atomic.Int64
	prompts := map[string]string{}
	for range 4 {
		callers.Go(func() {
			for {
				request := agora.Request{RuntimeTargetRef: target, Prompt: fmt.Sprint("job ", n.Add(1))}
				d, err := store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request})
				if err != nil {
					return
				}
				mu.Lock()
				prompts[d.ID] = request.Prompt
				mu.Unlock()
			}
		})
	}
	check.Eventually(t, "dispatches are acknowledged", func() bool { return n.Load() > 50 })
	return func() map[string]string {
		callers.Wait()
		return prompts
	}
}

func TestServerKilledInMidStream(t *testing.T) {
	t.Parallel()
	c := startCluster(t, scriptAgent(t, "agent"))
	token := clientToken(c.central, "flood")
	idle := registerByHand(t, c.central, c.relay.URL, "idle")
	j := jobOn(t, c.far, "long")
	id := detach(c.central, "--to", "dsh:far:agent", "long")
	follower := c.central.Start("agora", "follow", "--json", id)
	follower.Stdout.Await(`"type":"text"`)
	acknowledged := flood(t, rest(t, c.relay.URL, token), idle.target())

	c.killServer()
	prompts := acknowledged()
	follower.Stderr.Await("the server is unreachable")
	j.awaitMore()
	c.restartServer()
	j.awaitMore()
	answer := j.finish()

	log := follower.Exits(0).Stdout.String()
	ranOnce(t, events(t, log), j, answer)
	check.Equal(t, "the log as stored", c.central.Run("agora", "follow", "--json", id), log)
	check.Equal(t, "the answer in a pipe", c.central.Run("agora", "follow", id), answer+"\n")
	store := rest(t, c.server.URL, token)
	for id, prompt := range prompts {
		d, err := store.DispatchGet(t.Context(), agora.DispatchGetParams{ID: id})
		check.OK(t, err)
		check.Equal(t, "an acknowledged prompt", d.Prompt, prompt)
	}
}

func TestResultFinishedDuringAnOutageLongerThanTheLease(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) (c *cluster, j job, id string) {
		t.Parallel()
		c = startCluster(t, scriptAgent(t, "agent"), fmt.Sprint("--lease-seconds=", agora.MinLeaseSeconds))
		j, id = jobOn(t, c.far, "long"), detach(c.central, "long")
		j.awaitMore()
		return c, j, id
	}
	t.Run("ServerDown", func(t *testing.T) {
		c, j, id := start(t)
		c.killServer()
		over := time.After((agora.MinLeaseSeconds + 2) * time.Second)
		answer := j.finish()
		<-over
		c.restartServer()
		ranOnce(t, events(t, c.central.Run("agora", "follow", "--json", id)), j, answer)
	})
	t.Run("LinkDown", func(t *testing.T) {
		c, j, id := start(t)
		follower := c.central.Start("agora", "follow", "--json", id)
		c.relay.Cut()
		answer := j.finish()
		follower.Stdout.Await(`"type":"requeued"`) // the store has seen the lease run out
		c.relay.Point(c.server.URL)
		ranOnce(t, events(t, follower.Exits(0).Stdout.String()), j, answer)
	})
}

func TestWorkOfTheLocalNodeIsRetriedAfterACrash(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start", scriptAgent(t, "agent"))
	j, once := jobOn(t, m, "long"), jobOn(t, m, "once")
	run, runOnce := m.Start("agora", "run", "long"), m.Start("agora", "run", "--max-attempts=1", "once")
	j.awaitMore()
	once.awaitMore()

	server.Kill()
	run.Stderr.Await("the server is unreachable")
	m.Serve("agora", "start", scriptAgent(t, "agent"))
	check.Eventually(t, "the agent starts again", func() bool { return len(j.attempts()) == 2 })
	j.finish()

	answer := run.Exits(0).Stdout.String()
	if !strings.HasPrefix(answer, "1\n") || strings.Contains(answer, "\n1\n") || !strings.HasSuffix(answer, "done\n") {
		t.Errorf("the pipe got %q, want only the second attempt's answer", answer)
	}
	check.Equal(t, "stdout of the failed run", runOnce.Exits(1).Stdout.String(), "")
	check.Equal(t, "runs under --max-attempts=1", once.attempts(), []string{"1"})
}
