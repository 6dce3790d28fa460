//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) {
	acp.Main()
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(proc.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// eventually waits for what gives no signal, such as a file that an agent writes.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(proc.Patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// scriptAgent returns the --agent flag for a script in testdata.
func scriptAgent(t *testing.T, name string) string {
	return fmt.Sprintf("--agent=%s=exec:sh %s", name, cli.Quote(filepath.Join(proc.Root(t), "cmd", "agora", "testdata", name+".sh")))
}

func detach(m proc.Machine, args ...string) string {
	return strings.TrimSpace(m.Run(append([]string{"agora", "run", "--detach"}, args...)...))
}

func clientToken(m proc.Machine, name string) string {
	return strings.TrimSpace(m.Run("agora", "tokens", "issue", name))
}

func nodeToken(m proc.Machine, id string) string {
	return proc.RunJSON[agora.IssuedCredential](m, "agora", "node-credentials", "issue", id).Token
}

func rest(t *testing.T, url, token string) *client.Client {
	t.Helper()
	c, err := client.New(url, token, nil)
	must(t, err)
	return c
}

// events decodes the output of agora follow --json, and checks its numbering.
func events(t *testing.T, lines string) (all []agora.Event) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var e agora.Event
		must(t, agora.DecodeJSON([]byte(line), &e))
		equal(t, "event number", e.Seq, int64(len(all)+1))
		all = append(all, e)
	}
	return all
}

func count(all []agora.Event, kind agora.EventType) (n int) {
	for _, e := range all {
		if e.Type == kind {
			n++
		}
	}
	return n
}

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
	eventually(j.t, "the agent says more", func() bool { return lines() >= before+3 })
}

// finish lets the agent end, and returns the answer that it gave.
func (j job) finish() string {
	j.t.Helper()
	must(j.t, os.WriteFile(j.path+".go", nil, 0o600))
	eventually(j.t, "the agent is done", func() bool {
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
