package faults

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestFullDisk(t *testing.T) {
	t.Parallel()
	t.Run("HealsByItself", func(t *testing.T) {
		onFullDisk(t, "--home", func(d *fullDisk) { d.free() })
	})
	for name, flag := range map[string]string{"Database": "--db", "Home": "--home"} {
		t.Run("ServesReadsAfterACrash/"+name, func(t *testing.T) {
			onFullDisk(t, flag, func(d *fullDisk) {
				d.crash()
				d.server.start()
				d.mustRefuseWritesAndServeReads()
				d.free()
			})
		})
	}
}

// fullDisk is a server that has no room for the result of a job that has just ended.
type fullDisk struct {
	*cluster
	server                 *server
	done, running, waiting sent
	free                   func()
}

// onFullDisk puts what a flag names on a small disk, fills it, and checks that all is well after mend.
func onFullDisk(t *testing.T, flag string, mend func(*fullDisk)) {
	t.Parallel()
	proc.OnSmallDisk(t, 8, func(disk proc.Disk) {
		c := startCluster(t, layout{servers: 1, nodes: 1, serverFlags: []string{flag, filepath.Join(disk.Dir, "store")}, nodeFlags: []string{"--max-concurrent=1"}})
		c.startNodes()
		d := &fullDisk{cluster: c, server: c.servers[0]}
		send := func(key string, kind jobKind) sent {
			return c.send(c.nodes[0].job(key, kind), d.server.URL, []string{d.server.URL})
		}
		d.done = send("done", plain)
		c.await(d.done, "ends", d.done.finished)
		d.running = send("running", held)
		c.awaitRunning(d.running)
		d.waiting = send("waiting", plain)
		c.awaitReady(http.StatusOK)

		d.free = disk.Fill()
		c.letGo(d.running.Key)
		c.await(d.running, "has its result refused", func() bool {
			return d.running.sentResult(1, func(w write) bool { return w.Refusal == agora.ErrUnavailable })
		})
		d.mustRefuseWritesAndServeReads()

		mend(d)
		c.awaitReady(http.StatusOK)
		send("afterwards", plain)
		c.finish(d.server.URL)
		c.mustKeepPromises()
		c.mustHaveRunOnce()
	})
}

func (d *fullDisk) crash() {
	d.killServer(d.server)
	d.caller.http.CloseIdleConnections()
}

func (d *fullDisk) mustRefuseWritesAndServeReads() {
	d.t.Helper()
	d.mustAnswer("POST", "/api/runtime-dispatches", `{"prompt": "refused"}`, http.StatusServiceUnavailable, "disk is full")
	d.awaitReady(http.StatusServiceUnavailable)
	for s, status := range map[sent]string{d.done: "completed", d.running: "claimed", d.waiting: "pending"} {
		d.mustAnswer("GET", "/api/runtime-dispatches/"+s.id, "", http.StatusOK, `"status":"`+status)
	}
	d.mustAnswer("GET", "/api/runtime-dispatches/"+d.done.id+"/events", "", http.StatusOK, `"type":"finished"`)
	if stored := d.list(d.server.URL); len(stored) != 3 {
		d.t.Fatalf("%d dispatches are listed, want the 3 that were acknowledged", len(stored))
	}
}

// ask makes one request of the first server. A 503 must say when to try again.
func (c *cluster) ask(method, path, body string) answer {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.calling, method, c.servers[0].URL+path, strings.NewReader(body))
	check.OK(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.caller.token)
	response, err := c.caller.http.Do(request)
	check.OK(c.t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	check.OK(c.t, err)
	if response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") == "" {
		c.t.Fatalf("%s %s got no Retry-After", method, path)
	}
	return answer{status: response.StatusCode, body: got}
}

func (c *cluster) mustAnswer(method, path, body string, status int, part string) {
	c.t.Helper()
	if got := c.ask(method, path, body); got.status != status || !strings.Contains(string(got.body), part) {
		c.t.Fatalf("%s %s got %d %s, want %d with %q", method, path, got.status, got.body, status, part)
	}
}

// awaitReady waits, because the server reuses an answer for a moment.
func (c *cluster) awaitReady(status int) {
	c.t.Helper()
	check.Eventually(c.t, "/ready is "+http.StatusText(status), func() bool { return c.ask("GET", "/ready", "").status == status })
}
