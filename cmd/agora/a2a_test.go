//go:build unix

package main

import (
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/peers"
	"github.com/agora/agora/pkg/testkit/proc"
)

// startRelayed returns a store with a node, and agora a2a on another machine in front of it.
func startRelayed(t *testing.T) (*cluster, proc.Server) {
	c := startCluster(t, scriptAgent(t, "moody"))
	return c, proc.NewMachine(t).Serve("agora", "a2a", "--server", c.relay.URL, "--listen", "127.0.0.1:0")
}

func TestA2AForARemoteStoreKeepsCallersApart(t *testing.T) {
	t.Parallel()
	c, front := startRelayed(t)
	sender, stranger := dialA2A(t, front.URL, clientToken(c.central, "sender")), dialA2A(t, front.URL, clientToken(c.central, "stranger"))
	task := sender.stream("moody", "hello")
	check.Equal(t, "answer", artifact(task, "Result"), "You said: hello")
	check.Contains(t, c.central.Run("agora", "dispatches", "--json"), `"owner":"client:sender"`)

	get := &a2a.GetTaskRequest{ID: task.ID}
	if _, err := stranger.GetTask(t.Context(), get); !errors.Is(err, a2a.ErrTaskNotFound) {
		t.Errorf("another caller's GetTask = %v", err)
	}
	c.killServer()
	check.Refused(t, check.Err(stranger.GetTask(t.Context(), get)), "503")
	refusal, err := (&http.Client{Transport: bearer("nope")}).Get(front.URL + "/a2a/tasks/" + string(task.ID))
	check.OK(t, err)
	defer refusal.Body.Close()
	body, err := io.ReadAll(refusal.Body)
	check.OK(t, err)
	check.Equal(t, "what a stranger is told", gjson.GetBytes(body, "error.message").Str, "the store cannot be reached; try again")
	front.Stderr.Await("cannot reach the store.*" + c.relay.URL)
	c.restartServer()
	kept, err := sender.GetTask(t.Context(), get)
	check.OK(t, err)
	check.Equal(t, "answer after the store was killed", artifact(kept, "Result"), "You said: hello")
}

func TestA2AForARemoteStoreLendsNobodyItsMachinesRights(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	writeSettings(t, m, authOff)
	store := m.Serve("agora", "start")
	check.Equal(t, "answer with no token, at the store", artifact(dialA2A(t, store.URL, "").stream("echo", "hi"), "Result"), "hi")

	front := m.Serve("agora", "a2a", "--server", store.URL, "--listen", "127.0.0.1:0")
	for _, token := range []string{"", "change-me"} {
		_, err := dialA2A(t, front.URL, token).SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("hi"))})
		if err == nil {
			t.Fatalf("the token %q was admitted", token)
		}
		check.Contains(t, err.Error(), "401")
	}
}

func TestJavaScriptA2AClients(t *testing.T) {
	t.Parallel()
	peers.Modules(t)
	c, front := startRelayed(t)
	for name, url := range map[string]string{"server": c.server.URL, "relay": front.URL, "target": c.server.URL + "/agents/far/moody/"} {
		t.Run(name, func(t *testing.T) {
			for _, client := range []*proc.Process{
				peers.Node(t, "testdata/a2a-client.mjs", url, clientToken(c.central, name+"-rpc"), "JSONRPC"),
				peers.Node(t, "testdata/a2a-client.mjs", url, clientToken(c.central, name+"-rest"), "HTTP+JSON"),
				peers.Node(t, "testdata/a2a-client-0.3.mjs", url, clientToken(c.central, name+"-old")),
			} {
				check.Equal(t, "output", client.Exits(0).Stdout.String(), "passed\n")
			}
		})
	}
}

func TestHermesGetsItsAnswer(t *testing.T) {
	t.Parallel()
	script := hermes(t)
	m := proc.NewMachine(t)
	url := m.Serve("agora", "start", scriptAgent(t, "moody")).URL
	m = m.With("TOKEN=" + clientToken(m, "hermes"))
	// The timeout is the shortest that leaves room between two keep-alives.
	ask := func(client, url, prompt string) *proc.Process {
		return m.Start("python3", script, client, url, "15", prompt)
	}
	reply := func(p *proc.Process, path string) string { return gjson.Get(p.Exits(0).Stdout.String(), path).Raw }

	slow := []*proc.Process{ask("plugin", url, "slow 16"), ask("bridge", url, "slow 16")}
	for _, client := range []string{"plugin", "bridge"} {
		for _, address := range []string{url + "/", url + "/agents/local/moody"} {
			check.Equal(t, client+"'s answer", reply(ask(client, address, "hello"), "[state,answer]"), `["TASK_STATE_COMPLETED","You said: hello"]`)
		}
		check.Contains(t, reply(ask(client, url, "fail"), "[state,answer]"), `["TASK_STATE_FAILED",`, "out of order")
	}
	for _, p := range slow {
		check.Equal(t, "a long job", reply(p, "[answer,outlasted]"), `["You said: slow 16",true]`)
	}
}
