//go:build unix

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/peers"
	"github.com/agora/agora/pkg/testkit/proc"
)

// eachMCPTransport runs test with a server, and the client's settings for it.
func eachMCPTransport(t *testing.T, client string, test func(t *testing.T, m proc.Machine, snippet string)) {
	t.Parallel()
	for name, flag := range map[string]string{"Stdio": "--http=false", "HTTP": "--http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsh.Node(t)
			m := proc.NewMachine(t)
			m.Serve("agora", "start", "--agent=cat=exec:cat", scriptAgent(t, "agent"))
			test(t, m, m.Run("agora", "mcp", "config", client, flag))
		})
	}
}

func TestMCPWithTheTypeScriptClient(t *testing.T) {
	eachMCPTransport(t, "claude-code", func(t *testing.T, m proc.Machine, snippet string) {
		slow := jobOn(t, m, "slow")
		out := peers.Node(t, "testdata/mcp_client.mjs", m.WriteFile("mcp.json", snippet), slow.path).Exits(0).Stdout.String()
		var saw struct {
			Tools   []string         `json:"tools"`
			None    []agora.Dispatch `json:"none"`
			Text    string           `json:"text"`
			Quick   agora.Dispatch   `json:"quick"`
			Refused bool             `json:"refused"`
			GaveUp  bool             `json:"gaveUp"`
			Timeout string           `json:"timeout"`
			Slow    agora.Dispatch   `json:"slow"`
		}
		check.OK(t, agora.DecodeJSON([]byte(out), &saw))
		check.Equal(t, "the tools", saw.Tools, []string{"agora_task"})
		check.Equal(t, "an empty list", saw.None, []agora.Dispatch{})
		check.Equal(t, "the answer and its owner", []string{saw.Quick.Answer(), saw.Quick.Owner}, []string{"hello", "client:mcp-claude-code"})
		check.Contains(t, saw.Text, saw.Quick.ID, "hello")
		check.Equal(t, "refused, and gave up", []bool{saw.Refused, saw.GaveUp}, []bool{true, true})
		check.Contains(t, saw.Timeout, "timed out")
		check.Equal(t, "the answer that it gave up on", saw.Slow.Answer(), slow.finish())
		check.Equal(t, "its attempts", slow.attempts(), []string{"1"})
	})
}

func TestMCPWithDSHsOwnClient(t *testing.T) {
	eachMCPTransport(t, "dsh", func(t *testing.T, m proc.Machine, snippet string) {
		host := dsh.New(t)
		host.WritePatch("headless", snippet)
		call := dsh.Call("mcp__agora__agora_task", args{"action": "dispatch", "runtime_target_ref": "cat", "prompt": "from DSH", "wait_seconds": 50})
		host.Headless("delegate " + dsh.Script(call, dsh.Say("done"))).Exits(0)

		sent := dispatches(m)
		check.Equal(t, "dispatches", len(sent), 1)
		check.Equal(t, "the owner", sent[0].Owner, "client:mcp-dsh")
		check.Contains(t, strings.Join(host.Model.LastRequest(t, "delegate").Texts("tool"), "\n"), sent[0].ID, "Answer:\nfrom DSH")
	})
}

func TestMCPConformance(t *testing.T) {
	t.Parallel()
	suite := filepath.Join(peers.Modules(t), ".bin", "conformance")
	conformance := func(args ...string) string {
		cmd := exec.Command(dsh.Node(t), append([]string{suite}, args...)...)
		cmd.Dir = t.TempDir()
		return proc.Start(t, cmd).Exits(0).Stdout.String()
	}
	// The suite cannot send a token.
	m := proc.NewMachine(t)
	writeSettings(t, m, authOff)
	url := m.Serve("agora", "start", "--no-node").URL + "/mcp"

	applicable := []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"}
	allPassed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)
	for _, scenario := range applicable {
		if out := conformance("server", "--url", url, "--scenario", scenario); !allPassed.MatchString(out) {
			t.Errorf("%s:\n%s", scenario, out)
		}
	}

	manual, err := os.ReadFile(filepath.Join(proc.Root(t), "docs", "mcp.md"))
	check.OK(t, err)
	listed := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(conformance("list", "--server"), -1)
	check.Equal(t, "the suite lists more scenarios", len(listed) > len(applicable), true)
	for _, match := range listed {
		if !slices.Contains(applicable, match[1]) && !strings.Contains(string(manual), "`"+match[1]+"`") {
			t.Errorf("%s is not run, and the manual does not say why", match[1])
		}
	}
}

// The conformance suite changes Host and Origin together, so it would miss this.
func TestMCPChecksOriginByItself(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	url := m.Serve("agora", "start", "--no-node").URL
	web := &http.Client{Transport: bearer(clientToken(m, "page"))}
	for origin, want := range map[string]int{url: 200, "https://page.example": 403, "http://localhost:3000": 403, "null": 403} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		check.OK(t, err)
		req.Header = http.Header{"Origin": {origin}, "Content-Type": {"application/json"}}
		res, err := web.Do(req)
		check.OK(t, err)
		res.Body.Close()
		check.Equal(t, "the status for "+origin, res.StatusCode, want)
	}
}
