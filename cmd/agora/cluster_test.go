//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// job is the files through which a test paces testdata/agent.sh.
type job struct {
	t    *testing.T
	path string
}

func jobOn(t *testing.T, m proc.Machine, prompt string) job {
	return job{t, filepath.Join(m.Dir, prompt)}
}

func (j job) read(suffix string) string {
	data, _ := os.ReadFile(j.path + suffix) // missing until the agent writes it
	return string(data)
}

// awaitMore waits until the agent has said a few more lines.
func (j job) awaitMore() {
	j.t.Helper()
	lines := func() int { return strings.Count(j.read(".said"), "\n") }
	before := lines()
	check.Eventually(j.t, "the agent says more", func() bool { return lines() >= before+3 })
}

// finish lets the agent end, and returns the answer that it gave.
func (j job) finish() string {
	j.t.Helper()
	check.OK(j.t, os.WriteFile(j.path+".go", nil, 0o600))
	check.Eventually(j.t, "the agent is done", func() bool {
		_, err := os.Stat(j.path + ".done")
		return err == nil
	})
	return j.read(".said") + "done"
}

// attempts lists the attempts that started the agent.
func (j job) attempts() []string { return strings.Fields(j.read(".runs")) }

// cluster is a server, and a node "far" in another process that reaches it through a relay.
type cluster struct {
	central, far proc.Machine
	server       proc.Server
	relay        *proc.Relay
	node         *proc.Process
	nodeCommand  []string
}

func startCluster(t *testing.T, nodeFlags ...string) *cluster {
	t.Helper()
	c := &cluster{central: proc.NewMachine(t)}
	c.server = c.central.Serve("agora", "start", "--no-node")
	c.relay = proc.NewRelay(t, c.server.URL)
	c.far = proc.NewMachine(t).With("AGORA_NODE_API_TOKEN=" + nodeToken(c.central, "far"))
	c.nodeCommand = append([]string{"agora", "node", "--id", "far", "--server", c.relay.URL}, nodeFlags...)
	c.startNode()
	return c
}

func (c *cluster) startNode() {
	c.node = c.far.Start(c.nodeCommand...)
	c.node.Stdout.Await("Node far is online")
}

func (c *cluster) killServer() { c.relay.Kill(c.server) }

func (c *cluster) restartServer() {
	c.server = c.central.Serve("agora", "start", "--no-node")
	c.relay.Point(c.server.URL)
}
