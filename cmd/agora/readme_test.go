//go:build unix

package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
	"github.com/agora/agora/pkg/testkit/proc"
)

// readme holds the README's shell and JSON blocks, and which of them have been taken.
type readme struct {
	t     *testing.T
	taken map[string]bool
}

func loadReadme(t *testing.T) readme {
	page := manual.Read(t, "README.md")
	r := readme{t, map[string]bool{}}
	for _, block := range slices.Concat(page.Blocks("sh"), page.Blocks("json")) {
		r.taken[block] = false
	}
	return r
}

// block returns the one block that has these words.
func (r readme) block(words string) string {
	r.t.Helper()
	found := slices.DeleteFunc(slices.Collect(maps.Keys(r.taken)), func(block string) bool { return !strings.Contains(block, words) })
	if len(found) != 1 {
		r.t.Fatalf("%d blocks in the README have %q, want 1", len(found), words)
	}
	r.taken[found[0]] = true
	return found[0]
}

// newUser returns a machine in the clone, where Agora is not installed, go
// install puts programs on the PATH, and claude and codex are stand-ins.
func newUser(t *testing.T) proc.Machine {
	bin := t.TempDir()
	for _, name := range []string{"claude", "codex"} {
		script := "#!/bin/sh\nprintf '" + name + " %s answers: ' \"$*\"\ncat\n"
		check.OK(t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700))
	}
	m := proc.NewMachine(t).With("GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.Dir = proc.Root(t)
	return m
}

func TestReadmeAsWritten(t *testing.T) {
	t.Parallel()
	doc, m := loadReadme(t), newUser(t)
	doc.block("go test") // is running now

	server := m.Start(shell(doc.block("go run ./cmd/agora start"))...)
	server.Stdout.Await(`tokens issue.*\n`)
	check.Equal(t, "echo's answer", m.Run(shell(doc.block("go run ./cmd/agora run"))...), "hello\n")
	tryBanner(t, m, server.Stdout.String())
	server.Signal(syscall.SIGINT)
	server.Wait()

	start := func() (url string) {
		server = m.Start(shell(doc.block("go install"))...)
		return server.Stdout.Await(`running at (\S+)\n`)[1]
	}
	url := start()
	check.Contains(t, m.Run(shell(doc.block("agora follow"))...),
		"claude -p answers: What does this repository do?\n", "dsh:local:claude", "claude -p answers: Which tests are missing?\n")

	m.Start(shell(doc.block("agora node --id"))...).Stdout.Await("is online")
	check.Contains(t, m.Run(shell(doc.block("agora agents"))...), "dsh:local:claude", "codex exec - answers: Review the last commit\n")

	check.Contains(t, m.Run(shell(doc.block("agora coordination create"))...), "dsh:local:claude", "dsh:laptop:codex", "arbitrator", "Verified:   no")

	// Each kind of caller asks the agent of the node in the second process.
	const target, answer = "dsh:laptop:codex", "codex exec - answers: "
	token := strings.TrimSpace(m.Run(shell(doc.block("agora tokens issue"))...))
	byCLI := proc.RunJSON[agora.Dispatch](m, "agora", "run", "--json", "--to", target, "by CLI")
	check.Equal(t, "CLI", byCLI.Answer(), answer+"by CLI")
	byA2A := dialA2A(t, url, token).stream(target, "by A2A")
	check.Equal(t, "A2A state", byA2A.Status.State, a2a.TaskStateCompleted)
	check.Equal(t, "A2A live text", artifact(byA2A, "StreamText"), answer+"by A2A")
	check.Equal(t, "A2A result", artifact(byA2A, "Result"), answer+"by A2A")
	stdio := launchMCP(t, m, doc.block("mcpServers"))
	byStdio := stdio.ask(target, "by stdio")
	check.Equal(t, "MCP on stdio", byStdio.Answer(), answer+"by stdio")
	byHTTP := dialMCP(t, url+"/mcp", token).ask(target, "by HTTP")
	check.Equal(t, "MCP on HTTP", byHTTP.Answer(), answer+"by HTTP")

	server.Kill()
	url = start()

	check.Equal(t, "CLI again", m.Run("agora", "follow", byCLI.ID), answer+"by CLI\n")
	task, err := dialA2A(t, url, token).GetTask(t.Context(), &a2a.GetTaskRequest{ID: byA2A.ID})
	check.OK(t, err)
	check.Equal(t, "A2A again", artifact(task, "Result"), answer+"by A2A")
	status := func(d agora.Dispatch) args { return args{"action": "dispatch_status", "dispatch_id": d.ID} }
	check.Equal(t, "the same stdio session again", stdio.dispatch(status(byStdio)).Answer(), answer+"by stdio")
	check.Equal(t, "MCP on HTTP again", dialMCP(t, url+"/mcp", token).dispatch(status(byHTTP)).Answer(), answer+"by HTTP")
	check.Equal(t, "the node after the restart", m.Run("agora", "run", "--to", target, "still there?"), answer+"still there?\n")

	for block, taken := range doc.taken {
		if !taken {
			t.Errorf("this block of the README is not tested:\n%s", block)
		}
	}
}

// tryBanner pastes what agora start printed into a terminal that is in another
// folder and has no AGORA_HOME.
func tryBanner(t *testing.T, m proc.Machine, banner string) {
	t.Helper()
	find := func(pattern string) string {
		t.Helper()
		match := regexp.MustCompile(pattern).FindStringSubmatch(banner)
		if match == nil {
			t.Fatalf("%q is not in the banner:\n%s", pattern, banner)
		}
		return match[1]
	}
	adminToken, err := config.Home{Dir: m.Home}.StoredAdminToken()
	check.OK(t, err)
	if strings.Contains(banner, adminToken) {
		t.Fatalf("the banner shows the admin token %q", adminToken)
	}
	m.Dir = t.TempDir()
	m = m.With("AGORA_HOME=" + t.TempDir())

	check.Equal(t, "pasted run", m.Run(shell(find(`  (.* run hello.*)`))...), "hello\n")
	token := strings.TrimSpace(m.Run(shell(find(`  (.* tokens issue .*)`))...))
	check.Equal(t, "pasted A2A URL", artifact(dialA2A(t, find(`URL +(\S+)`), token).stream("echo", "a"), "Result"), "a")
	check.Equal(t, "pasted MCP URL", dialMCP(t, find(`HTTP +(http\S+)`), token).ask("", "b").Answer(), "b")
	check.Equal(t, "pasted MCP settings", launchMCP(t, m, find(`stdio +(.*)`)).ask("", "c").Answer(), "c")
}

func TestBannerNamesOneOfSeveralAgents(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	line := m.Start("agora", "start", "--agent=a=exec:cat", "--agent=b=exec:cat").Stdout.Await(`  (agora run .*)\n`)[1]
	check.Equal(t, "pasted run", m.Run(shell(line)...), "hello\n")
}

func TestBannerOfAnInstalledProgram(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Start("agora", "start")
	server.Stdout.Await(`\n  agora tokens issue.*\n`)
	tryBanner(t, m, server.Stdout.String())
}
