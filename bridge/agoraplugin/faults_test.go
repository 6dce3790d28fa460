//go:build unix

package agoraplugin_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// lone is one DSH node beside its store, with no token set.
type lone struct {
	*site
	machine proc.Machine
	store   proc.Server
	program string
	pidFile string
}

// reconfigure writes a row that also records the process ids of the plugin's program and of DSH.
func (l *lone) reconfigure(config object, others ...object) {
	row := object{"nodeId": "solo", "bridge": object{"program": "/bin/sh", "args": []string{"-c", `echo $$ $PPID >"$0"; exec "$1" bridge serve`, l.pidFile, l.program}}}
	maps.Copy(row, config)
	l.configure(row, others...)
}

// interrupt does harm while the model is in the middle of an answer, and expects
// that answer from the given attempt.
func (l *lone) interrupt(t *testing.T, attempt int, harm func(*dsh.Gate)) {
	t.Helper()
	l.awaitSnapshot(t, "value.node.state", "online")
	gate := l.Model.NewGate()
	id := l.post(t, "dispatch", object{"prompt": dsh.Script(dsh.Reply{Text: []string{"half"}, Hold: gate.Name, Rest: []string{" and half"}})}).Get("id").Str
	gate.AwaitReached(t)
	harm(gate)
	gate.Release()
	l.awaitSnapshot(t, "value.node.state", "online")
	// Far sooner than any lease runs out.
	picks(t, l.post(t, "wait", object{"dispatchId": id, "waitTimeoutMs": 45000}), "[status,attempt,error,result.answer]",
		`["completed",`+strconv.Itoa(attempt)+`,null,"half and half"]`)
}

// The processes in the pid file.
const (
	pluginProgram = iota
	dshAlone
)

func (l *lone) kill(t *testing.T, which int) {
	t.Helper()
	text, _ := os.ReadFile(l.pidFile)
	pid, err := strconv.Atoi(strings.Fields(string(text))[which])
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGKILL)
	}
	check.OK(t, err)
}

// The steps build on each other, since a boot of DSH takes seconds.
func TestWorkResumesAfterEveryFault(t *testing.T) {
	t.Parallel()
	dsh.Node(t)
	l := &lone{machine: proc.NewMachine(t), program: filepath.Join(proc.Bin(t), "agora"), pidFile: filepath.Join(t.TempDir(), "pid")}
	l.site = newSite(t, "AGORA_HOME="+l.machine.Home)
	l.reconfigure(nil)
	l.boot(t)

	t.Log("there is no server yet")
	l.awaitSnapshot(t, "value.node.error", "start one with: agora start")
	check.Contains(t, l.typed(t, "error", "/agora agents"), "agora start", "serverUrl")
	l.store = l.machine.Serve("agora-store")

	t.Log("the store is killed")
	l.interrupt(t, 1, func(gate *dsh.Gate) {
		l.store.Kill()
		l.awaitSnapshot(t, "value.node.state", "error")
		gate.Release()
		if result := useTool(t, l.web.NewSession(t), object{"action": "agents"}); !result.IsError {
			t.Errorf("with no store, the tool gave %+v", result)
		}
		l.store = l.machine.Serve("agora-store")
	})

	t.Log("the plugin's program is killed")
	event := object{"protocol": "dsh-agora.command-adapter/v1", "idempotency_key": "once", "input": "dispatch --wait 120 hi", "actor_ref": "user-1"}
	before := dispatchIn(t, l.post(t, "command-event", event).Raw)
	l.interrupt(t, 2, func(gate *dsh.Gate) {
		l.kill(t, pluginProgram)
		gate.AwaitDropped(t)
	})
	if after := dispatchIn(t, l.post(t, "command-event", event).Raw); after != before {
		t.Errorf("one command event made %s and %s", before, after)
	}
	l.awaitSnapshot(t, "value.im.state", "connected")
	picks(t, l.chat(t, "type health"), "#.kind", `["success"]`)

	t.Log("the row is saved, with one mistake after another")
	l.interrupt(t, 2, func(*dsh.Gate) {
		l.reconfigure(object{"maxConcurrent": 0})
		l.awaitSnapshot(t, "error.message", "maxConcurrent")
		check.Contains(t, l.typed(t, "error", "/agora health"), "maxConcurrent", "cordis.patch.yml")

		workspace := filepath.Join(l.Dir, "mounted-later")
		l.reconfigure(object{"runtimeAgents": []object{{"id": "default", "workspace": workspace}}}, object{"id": "chat", "config": object{"protocol": "dsh-im.bridge/v2"}})
		l.awaitSnapshot(t, "value.node.error", "mounted-later")
		l.awaitSnapshot(t, "value.imBridge.state", "incompatible")
		l.typed(t, "success", "/agora health")
		check.OK(t, os.Mkdir(workspace, 0o700))
	})

	for _, end := range []struct {
		how, presence string
		do            func()
	}{
		{"stopped", "stale", func() { l.web.Signal(syscall.SIGTERM) }},
		{"killed alone", "stale", func() { l.kill(t, dshAlone) }},
		{"killed with the plugin's program", "online", func() { l.web.Signal(syscall.SIGKILL) }},
	} {
		t.Log("DSH is", end.how)
		l.interrupt(t, 2, func(*dsh.Gate) {
			end.do()
			l.web.Wait()
			check.Contains(t, l.machine.Run("agora", "nodes"), end.presence)
			l.boot(t)
		})
	}

	t.Log("the tokens are wrong")
	l.reconfigure(object{"serverUrl": l.store.URL, "apiToken": "mistyped"}, object{"id": "chat", "disabled": true})
	l.awaitSnapshot(t, "value.node.error", "agora node-credentials issue solo")
	l.awaitSnapshot(t, "value.imBridge.reason", "no dsh-im.bridge/v1 provider is installed")
	_, refusal := l.request(t, http.MethodPost, "agents", "")
	check.Contains(t, refusal.Get("error.message").Str, "agora tokens issue", "apiToken")

	l.reconfigure(object{"nodeEnabled": false})
	l.awaitSnapshot(t, "value.node.state", "disabled")
	l.typed(t, "success", "/agora agents")
}
