//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/pkg/textfile"
)

func TestMain(m *testing.M) {
	acp.Main()
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(proc.Main(m))
}

func TestScripts(t *testing.T) { proc.RunScripts(t, "testdata/script") }

// scriptAgent returns the --agent flag for a script in testdata.
func scriptAgent(t *testing.T, name string) string {
	return fmt.Sprintf("--agent=%s=exec:sh %s", name, textfile.Quote(filepath.Join(proc.Root(t), "cmd", "agora", "testdata", name+".sh")))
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
	check.OK(t, err)
	return c
}

// events decodes the output of agora follow --json, and checks its numbering.
func events(t *testing.T, lines string) (all []agora.Event) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var e agora.Event
		check.OK(t, agora.DecodeJSON([]byte(line), &e))
		check.Equal(t, "event number", e.Seq, int64(len(all)+1))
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

func refused(t *testing.T, what string, err error, code agora.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("%s: error is %v, want %s", what, err, code)
	}
}

func writeSettings(t *testing.T, m proc.Machine, settings string) {
	t.Helper()
	check.OK(t, os.MkdirAll(m.Home, 0o755))
	check.OK(t, os.WriteFile(filepath.Join(m.Home, "agora.json"), []byte(settings), 0o600))
}

func mode(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	check.OK(t, err)
	return info.Mode().Perm()
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check.OK(t, err)
	return data
}

func shell(script string) []string { return []string{"sh", "-ec", script} }

func tokenCount(m proc.Machine) int {
	return len(proc.RunJSON[[]agora.Credential](m, "agora", "tokens", "list", "--json"))
}

// dispatches lists those that the machine's token sees, newest first.
func dispatches(m proc.Machine) []agora.Dispatch {
	return proc.RunJSON[agora.DispatchList](m, "agora", "dispatches", "--json").Dispatches
}

// logOf waits for a dispatch to end, and returns its log.
func logOf(t *testing.T, store agora.Service, id string) (log []agora.Event) {
	t.Helper()
	for batch, err := range store.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: id}) {
		check.OK(t, err)
		log = append(log, batch...)
	}
	return log
}

func streamedText(log []agora.Event) string {
	var text strings.Builder
	for _, e := range log {
		if e.Type == agora.EventText {
			text.WriteString(e.Text)
		}
	}
	return text.String()
}

// hermes returns the script that asks as Hermes does, and skips the test if it cannot run.
func hermes(t *testing.T) string {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3 on PATH")
	}
	return filepath.Join(proc.Root(t), "cmd", "agora", "testdata", "hermes.py")
}

// puppetAgent returns the --agent flag for [acp.Puppet].
func puppetAgent(name string) string {
	puppet := acp.Puppet()
	return "--agent=" + name + "=acp:" + textfile.Quote(puppet[0]) + " " + puppet[1]
}

const authOff = `{"api_auth": {"enabled": false}}`
