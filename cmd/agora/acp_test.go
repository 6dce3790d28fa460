//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aevent"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// homeWith returns the --home flag for a new home with these settings.
func homeWith(t *testing.T, settings args) string {
	home := config.Home{Dir: t.TempDir()}
	check.OK(t, os.WriteFile(home.SettingsPath(), agora.ObjectOf(settings), 0o600))
	return "--home=" + home.Dir
}

func TestAHumanAllowsQwenCodeToWriteAfterARestart(t *testing.T) {
	t.Parallel()
	const adminToken = "the-admin-token-of-this-test-0123456789"
	model, dir := dsh.NewModel(t), t.TempDir()
	c := startCluster(t, homeWith(t, args{
		"agents":     []args{{"name": "qwen", "kind": "acp", "workspace": "notes", "model": "second", "roles": []string{"writer"}, "env": acp.QwenEnv(t, model)}},
		"workspaces": []args{{"name": "other", "dir": t.TempDir()}, {"name": "notes", "dir": dir}},
	}))
	check.Contains(t, c.central.Run("agora", "nodes", "--json"), `"roles":["writer"]`, `"model":"second"`, `"token_limit"`, `"tool_call_limit"`)
	c.central.AddUser(agora.RoleAdmin)
	caller, path, gate := clientToken(c.central, "caller"), filepath.Join(dir, "note.txt"), model.NewGate()

	answer := dsh.Reply{Text: []string{"It is "}, Hold: gate.Name, Rest: []string{"written", " now."}, Usage: &dsh.Usage{Input: 30, Output: 4}}
	task := dialA2A(t, c.server.URL, caller).stream("qwen", dsh.Script(acp.WriteFile(path, "a note"), answer))
	asks, err := rest(t, c.server.URL, caller).AskList(t.Context(), agora.AskListParams{Status: agora.AskOpen})
	check.OK(t, err)
	check.Equal(t, "open asks", len(asks.Asks), 1)
	ask := asks.Asks[0]
	check.Contains(t, ask.Call.Tool+ask.Call.Input, "write_file", path, `"newText":"a note"`)
	check.Contains(t, task.Status.Message.Parts[0].Text(), ask.URL)

	c.killServer()
	c.central = c.central.With("AGORA_API_TOKEN=" + adminToken)
	c.restartServer()
	allow, admin := agora.AskDecideParams{ID: ask.ID, Verdict: agora.Allow}, rest(t, c.server.URL, adminToken)
	who, err := admin.Whoami(t.Context(), agora.None{})
	check.OK(t, err)
	if _, err := admin.AskDecide(t.Context(), allow); !who.IsAdmin() || !errors.Is(err, agora.ErrForbidden) {
		t.Fatalf("AskDecide as %s = %v, want it forbidden to the admin token", who.Name, err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Fatal("the file was written before anyone allowed it")
	}
	ask, err = testkit.SignIn(t, c.server.URL, agora.RoleAdmin).AskDecide(t.Context(), allow)
	check.OK(t, err)
	check.Equal(t, "who decided", ask.DecidedBy, "user:admin")

	gate.AwaitReached(t)
	written, err := os.ReadFile(path)
	check.OK(t, err)
	check.Equal(t, "the file", string(written), "a note")
	var streamed string
	for event, err := range dialA2A(t, c.server.URL, caller).SubscribeToTask(t.Context(), &a2a.SubscribeToTaskRequest{ID: task.ID}) {
		check.OK(t, err)
		gate.Release()
		if chunk, ok := event.(*a2a.TaskArtifactUpdateEvent); ok {
			streamed += chunk.Artifact.Parts[0].Text()
		}
		if snapshot, ok := event.(*a2a.Task); ok {
			task = snapshot
			continue
		}
		task, err = a2aevent.ApplyShallowUpdate(task, event)
		check.OK(t, err)
	}
	check.Contains(t, streamed, "written now.")
	check.Equal(t, "state", task.Status.State, a2a.TaskStateCompleted)
	check.Equal(t, "answer", artifact(task, "Result"), "It is written now.")
	log := events(t, c.central.Run("agora", "follow", "--json", ask.DispatchID))
	check.Equal(t, "attempts", count(log, agora.EventStarted), 1)
	check.Equal(t, "tokens", log[len(log)-1].Outcome.ResultEnvelope.Usage.TotalTokens, new(int64(34)))
	check.Equal(t, "model", model.LastRequest(t, "[script:").Model, "second")
}

func TestAPackagedACPAgent(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	check.OK(t, os.Mkdir(filepath.Join(m.Dir, "helper"), 0o700))
	m.WriteFile("helper/agora-extension.json", string(agora.ObjectOf(args{
		"protocol": "dsh-agora.extension/v1", "id": "helper", "version": "1.0.0", "kind": "runtime", "capabilities": []string{"runtime.execute"},
		"command": acp.Puppet("resume"), "acp_agents": []args{{"agent_ref": "helper"}},
	})))
	m.Run("sh", "-ec", `agora-manifest pack helper; agora-manifest keygen --out acme; agora-manifest init --publisher acme helper-1.0.0.tgz
		agora-manifest sign --key acme.key --package helper-1.0.0.tgz helper-1.0.0.manifest.json; agora-manifest trust add acme:1 acme.pub`)
	report := m.Run("agora-manifest", "conformance", "helper-1.0.0.tgz", "--json")
	check.Contains(t, report, `{"name":"execution","status":"passed"}`, `{"name":"cancel","status":"passed"}`)

	m.Serve("agora", "start", "--extension", "helper-1.0.0.tgz")
	check.Equal(t, "answer", strings.TrimSpace(m.Run("agora", "run", "think hmm\nsay hello")), "hello")
	check.Contains(t, m.Run("agora", "nodes", "--json"), `"tool_call_limit"`)
}
