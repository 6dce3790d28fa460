//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// What is done to processes.
const (
	killServer    = "server killed"
	killNode      = "node killed"
	crashDatabase = "PostgreSQL crashed"
	pauseReplaced = "node paused and replaced"
	pauseLapsed   = "node paused and back"
)

// size is how much a run does. Each round has two pauses, and crashes before and during them.
type size struct{ jobs, rounds, crashesPerHalf int }

func (s size) faults() int { return s.rounds * (2 + 2*s.crashesPerHalf) }

// storm is a fault run. The seed fixes its jobs, its faults and their order;
// what each fault hits depends on timing too.
type storm struct {
	*cluster
	size
	random   *rand.Rand
	database *postgres.Cluster // nil on SQLite
	crashes  []string          // the kinds that apply
	struck   int               // faults so far
	started  int               // jobs so far
}

// runStorm runs the servers' program on PostgreSQL or SQLite, and returns with the history complete.
func runStorm(t *testing.T, program string, onPostgres bool, size size, seed uint64) *storm {
	s := &storm{size: size, random: rand.New(rand.NewPCG(seed, 0)), crashes: []string{killServer, killNode}}
	l := layout{servers: 1, nodes: 3, program: program, seed: seed, nodeFlags: []string{fmt.Sprint("--lease-seconds=", agora.MinLeaseSeconds)}}
	if onPostgres {
		var url string
		s.database, url = postgres.Own(t)
		l.servers, l.serverFlags, s.crashes = 2, []string{"--db", url}, append(s.crashes, crashDatabase)
	}
	s.cluster = startCluster(t, l)
	s.startNodes()
	s.proxy.disturb(0.1)
	for range size.rounds {
		s.round()
	}
	s.proxy.disturb(0)
	s.finish(s.servers[0].URL)
	return s
}

func (s *storm) round() {
	nodes := slices.Clone(s.nodes)
	s.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	s.crashAround(nodes)
	wakeReplaced, retire := s.pauseAndReplace(nodes[0])
	wakeLapsed := s.pausePastLease(nodes[1])
	s.crashAround(nodes[2:])
	wakeReplaced()
	wakeLapsed()
	retire()
}

// crashAround deals the kinds of crash like cards, so that each comes up.
func (s *storm) crashAround(awake []*node) {
	var deck []int
	for range s.crashesPerHalf {
		if len(deck) == 0 {
			deck = s.random.Perm(len(s.crashes))
		}
		s.crash(s.crashes[deck[0]], awake[s.random.IntN(len(awake))])
		deck = deck[1:]
	}
}

func (s *storm) upTo(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }

// crash stops a process while a job runs on n, and starts it again.
func (s *storm) crash(fault string, n *node) {
	w, attempt := s.witness(n)
	downtime := s.upTo(400 * time.Millisecond)
	s.buildUpTo(fault)
	switch fault {
	case killServer:
		victim := s.servers[s.random.IntN(len(s.servers))]
		s.killServer(victim)
		time.Sleep(downtime)
		victim.start()
	case crashDatabase:
		s.database.Crash()
		time.Sleep(downtime)
		check.OK(s.t, s.database.Start())
	case killNode:
		s.kill(n.process)
		time.Sleep(downtime)
		n.start()
		n.awaitOnline()
		s.awaitNewerAttempt(w, attempt)
	}
	s.letGo(w.Key)
}

// pauseAndReplace stops a node that holds a finished result, and starts another
// instance under its id. That takes over when the lease runs out; only then does wake wake the first.
func (s *storm) pauseAndReplace(n *node) (wake, retire func()) {
	w, attempt := s.witness(n)
	release := s.proxy.withhold(w.id, attempt)
	s.letGo(fmt.Sprint(w.Key, ".", attempt))
	s.await(w, "has a result", func() bool { return w.sentResult(attempt, anyWrite) })
	s.buildUpTo(pauseReplaced)
	old := n.process
	resume := old.Pause()
	n.moveToNewMachine(s.t)
	n.start()
	return func() {
		n.awaitOnline()
		s.awaitNewerAttempt(w, attempt)
		release()
		resume()
		s.await(w, "has its stale result answered", func() bool {
			return w.sentResult(attempt, func(w write) bool { return !w.Copy && (w.Accepted || w.fenced()) })
		})
		s.letGo(w.Key)
	}, func() { s.kill(old) }
}

// pausePastLease stops a node. Its wake waits until the store has taken the leases back.
func (s *storm) pausePastLease(n *node) (wake func()) {
	w, _ := s.witness(n)
	s.buildUpTo(pauseLapsed)
	resume := n.process.Pause()
	return func() {
		s.await(w, "loses its lease", func() bool { return w.newestShown(agora.EventRequeued) > 0 })
		resume()
		s.await(w, "goes on", func() bool {
			return w.newestShown(agora.EventResumed) > 0 || w.newestShown(agora.EventStarted) > w.newestShown(agora.EventRequeued)
		})
		s.letGo(w.Key)
	}
}

// witness starts a held job, so that a fault is sure to hit work that has reported and renewed.
func (s *storm) witness(n *node) (w sent, attempt int) {
	through := []string{s.proxy.URL}
	w = s.send(n.job(s.nextKey(), held), s.proxy.URL, through, through)
	attempt = s.awaitRunning(w)
	check.Eventually(s.t, w.Key+" is renewed", func() bool { return s.proxy.passed(w.id, renew) })
	return w, attempt
}

func (s *storm) awaitNewerAttempt(w sent, attempt int) {
	// Without the fence, a stale result may end the job first.
	s.await(w, "starts again", func() bool { return w.newestShown(agora.EventStarted) > attempt || w.finished() })
}

func (s *storm) nextKey() string {
	s.started++
	return fmt.Sprintf("job%04d", s.started)
}

// burst is the time over which one fault's share of the jobs is sent.
const burst = 800 * time.Millisecond

// buildUpTo sends the next share of the jobs, and returns in the middle of that, for the fault to strike.
func (s *storm) buildUpTo(fault string) {
	for s.struck++; s.started < s.jobs*s.struck/s.faults(); {
		s.startCaller()
	}
	time.Sleep(burst/4 + s.upTo(burst/2))
	s.count(fault)
}

// startCaller sends a job, follows it with two readers, and sometimes cancels it.
func (s *storm) startCaller() {
	j := job{Key: s.nextKey(), Node: s.nodes[s.random.IntN(len(s.nodes))].id, Kind: plain, Lines: 1 + s.random.IntN(5), MaxAttempts: agora.DefaultMaxAttempts}
	variant := s.random.IntN(10)
	switch variant {
	case 0:
		j.Kind = failing
	case 1:
		j.MaxAttempts = 1
	}
	cancels := variant == 2
	tr, url := s.add(j, 2), s.proxy.URL
	sendAfter, readAfter, cancelAfter := s.upTo(burst), s.upTo(burst/2), s.upTo(burst/2)
	s.callers.Go(func() {
		time.Sleep(sendAfter)
		id := s.caller.send(s.calling, tr, url)
		if id == "" {
			return
		}
		s.callers.Go(func() { s.caller.follow(s.calling, tr, 0, id, url) })
		if cancels {
			s.callers.Go(func() { s.caller.cancel(s.calling, tr, id, url, cancelAfter) })
		}
		time.Sleep(readAfter)
		s.caller.follow(s.calling, tr, 1, id, url)
	})
}
