//go:build unix

package faults

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// layout says what a cluster is made of.
type layout struct {
	servers, nodes int
	program        string // of the servers; default agora-store
	serverFlags    []string
	nodeFlags      []string
	seed           uint64
}

// cluster is real servers and nodes, with the proxy between them. Its methods are for the test's goroutine.
type cluster struct {
	t *testing.T
	*history
	caller  caller
	proxy   *proxy
	servers []*server
	nodes   []*node
	folder  string // where every agent works
	callers sync.WaitGroup
	// calling ends the callers.
	calling context.Context
	hangUp  context.CancelFunc
}

// server keeps its relay's address across restarts.
type server struct {
	*proc.Relay
	machine proc.Machine
	command []string
	process proc.Server
	up      bool
}

func (s *server) start() {
	s.process, s.up = s.machine.Serve(s.command...), true
	s.Point(s.process.URL)
}

type node struct {
	id, token string
	machine   proc.Machine
	command   []string
	process   *proc.Process
}

// moveToNewMachine makes the node's next start another instance.
func (n *node) moveToNewMachine(t *testing.T) {
	n.machine = proc.NewMachine(t).With("AGORA_NODE_API_TOKEN=" + n.token)
}

// job returns work for the node that no number of faults should exhaust.
func (n *node) job(key string, kind jobKind) job {
	return job{Key: key, Node: n.id, Kind: kind, Lines: 3, MaxAttempts: agora.MaxAttempts}
}

func (n *node) start()       { n.process = n.machine.Start(n.command...) }
func (n *node) awaitOnline() { n.process.Stdout.Await("is online") }

func startCluster(t *testing.T, l layout) *cluster {
	c := &cluster{t: t, history: newHistory(), folder: t.TempDir()}
	admin := caller{history: c.history, token: rand.Text() + rand.Text(), http: &http.Client{Transport: client.NewTransport()}}
	var urls []string
	for range l.servers {
		s := &server{
			Relay: proc.NewRelay(t, ""), machine: proc.NewMachine(t).With("AGORA_API_TOKEN=" + admin.token),
			command: append([]string{cmp.Or(l.program, "agora-store")}, l.serverFlags...),
		}
		s.start()
		c.servers, urls = append(c.servers, s), append(urls, s.URL)
	}
	issue := func(p agora.CredentialIssueParams) string {
		issued, err := admin.at(urls[0]).CredentialIssue(t.Context(), p)
		check.OK(t, err)
		return issued.Token
	}
	c.caller = admin
	c.caller.token = issue(agora.CredentialIssueParams{Client: "caller"})
	c.proxy = newProxy(t, c.history, l.seed, urls...)
	c.calling, c.hangUp = context.WithCancel(t.Context())
	t.Cleanup(c.callers.Wait)

	script, err := os.ReadFile(filepath.Join("testdata", "agent.sh"))
	check.OK(t, err)
	check.OK(t, os.WriteFile(filepath.Join(c.folder, "agent.sh"), script, 0o600))
	for i := range l.nodes {
		n := &node{id: fmt.Sprint("node", i+1)}
		n.token = issue(agora.CredentialIssueParams{NodeID: n.id, Scopes: []agora.Scope{agora.ScopeHeartbeat, agora.ScopeDispatch}})
		n.command = slices.Concat([]string{
			"agora", "node", "--id", n.id, "--server", c.proxy.URL, "--workspace", "jobs=" + c.folder, "--agent", "agent=exec:. ./agent.sh",
		}, l.nodeFlags)
		n.moveToNewMachine(t)
		c.nodes = append(c.nodes, n)
	}
	return c
}

func (c *cluster) startNodes() {
	for _, n := range c.nodes {
		n.start()
	}
	for _, n := range c.nodes {
		n.awaitOnline()
	}
}

// mustBeRunning keeps a program's own crash from passing for one of the faults.
func (c *cluster) mustBeRunning(p *proc.Process) {
	if !p.Running() {
		c.t.Errorf("%s ended by itself", p)
	}
}

func (c *cluster) kill(p *proc.Process) {
	c.mustBeRunning(p)
	p.Kill()
}

func (c *cluster) killServer(s *server) {
	c.mustBeRunning(s.process.Process)
	s.Kill(s.process)
	s.up = false
}

// sent is a job that has been acknowledged.
type sent struct {
	*trace
	id string
}

// send has a job acknowledged at url, and starts a reader for each list of addresses.
func (c *cluster) send(j job, url string, readers ...[]string) sent {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.calling, check.Patience)
	defer cancel()
	s := sent{trace: c.add(j, len(readers))}
	if s.id = c.caller.send(ctx, s.trace, url); s.id == "" {
		c.t.Fatalf("%s was not acknowledged: %v", j.Key, s.Refusals)
	}
	for i, urls := range readers {
		c.callers.Go(func() { c.caller.follow(c.calling, s.trace, i, s.id, urls...) })
	}
	return s
}

// await waits for a state of the history.
func (c *cluster) await(s sent, what string, done func() bool) {
	c.t.Helper()
	check.Eventually(c.t, s.Key+" "+what, func() (ok bool) {
		c.locked(func() { ok = done() })
		return ok
	})
}

// awaitRunning waits until every reader of a held job has its first line, and returns the attempt.
func (c *cluster) awaitRunning(s sent) (attempt int) {
	c.t.Helper()
	c.await(s, "is running", func() bool {
		attempt = s.newestShown(agora.EventText)
		return attempt > 0 && !slices.ContainsFunc(s.Readers, func(r []frame) bool { return len(ofType(r, agora.EventText)) == 0 })
	})
	return attempt
}

// letGo lets a held job go on: every attempt if given its key, or one if given KEY.ATTEMPT.
func (c *cluster) letGo(name string) {
	check.OK(c.t, os.WriteFile(filepath.Join(c.folder, name), nil, 0o600))
}

// finish waits for the callers, stops the nodes, and completes the history with
// the agents' runs and the account of the store behind url.
func (c *cluster) finish(url string) {
	defer time.AfterFunc(check.Patience, c.hangUp).Stop() // the checker says what did not end
	c.callers.Wait()
	for _, n := range c.nodes {
		c.kill(n.process)
	}
	for _, s := range c.servers {
		if s.up {
			c.mustBeRunning(s.process.Process)
		}
	}
	c.proxy.close()

	runs, err := os.ReadFile(filepath.Join(c.folder, "runs"))
	check.OK(c.t, err)
	for line := range strings.Lines(string(runs)) {
		var key string
		var attempt int
		if _, err := fmt.Sscan(line, &key, &attempt); err != nil || c.byKey[key] == nil {
			c.surprises = append(c.surprises, fmt.Sprintf("an agent ran on a prompt that nobody sent, and noted %q", line))
			continue
		}
		c.byKey[key].Runs = append(c.byKey[key].Runs, attempt)
	}
	for _, d := range c.list(url) {
		tr := c.byKey[string(d.IdempotencyKey)]
		if tr == nil {
			c.t.Fatalf("the store has work that it never acknowledged: %q", d.Prompt)
		}
		if tr.Stored = append(tr.Stored, d); d.Status.Terminal() && tr.Log == nil {
			check.OK(c.t, c.caller.readStream(c.t.Context(), url, d.ID, 0, func(f frame) { tr.Log = append(tr.Log, f) }))
		}
	}
}

func (c *cluster) list(url string) (all []agora.Dispatch) {
	c.t.Helper()
	for p := (agora.DispatchListParams{}); ; {
		page, err := c.caller.at(url).DispatchList(c.t.Context(), p)
		check.OK(c.t, err)
		if all, p.Cursor = append(all, page.Dispatches...), string(page.NextCursor); p.Cursor == "" {
			return all
		}
	}
}

// mustKeepPromises fails the test with the first violations, and one whole trace.
func (c *cluster) mustKeepPromises() {
	c.t.Helper()
	found := c.check()
	for _, v := range found[:min(len(found), 20)] {
		c.t.Error(v)
	}
	if len(found) > 0 {
		c.t.Fatalf("%d violations; the first is in %s", len(found), agora.ObjectOf(c.byKey[found[0].key]))
	}
}

// mustHaveRunOnce checks that each job completed in its first attempt.
func (c *cluster) mustHaveRunOnce() {
	c.t.Helper()
	for key, tr := range c.byKey {
		if d := tr.Stored[0]; d.Status != agora.Completed || d.Attempt != 1 || len(tr.Runs) != 1 {
			c.t.Errorf("%s is %s in attempt %d, and ran as attempts %v", key, d.Status, d.Attempt, tr.Runs)
		}
	}
}
