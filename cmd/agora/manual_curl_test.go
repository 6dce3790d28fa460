//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualsRequestsAreAnswered(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	const defaultURL = "http://127.0.0.1:18008"
	// What each answer holds, by the end of its address. No question is open, so the reply is refused only for that.
	answers := map[string]string{
		"/a2a -H":                  "TASK_STATE_COMPLETED",
		"/ready":                   "HTTP 200",
		"/api/openapi.json":        "HTTP 200",
		`/api/runtime-dispatches"`: `"answer":"hello"`,
		`/api/coordination-runs"`:  `"mode":"council"`,
		`/api/replies"`:            "no agent waits for an answer",
	}
	r := newReader(t)
	r.startServer("agora start --default-target echo")
	r.addNode("a", "--agent=default=exec:cat")
	r.addNode("b", "--agent=default=exec:cat")
	token := clientToken(r.m, "reader")
	m := r.m.With("AGORA_SERVER_URL="+r.url, "AGORA_API_TOKEN="+token, "TOKEN="+token)
	m.WriteFile(".curlrc", "write-out = \"HTTP %{http_code}\"\n")

	for _, page := range manual.Pages(t) {
		for _, s := range page.Statements(t) {
			if !strings.Contains(s.Text, "curl ") || !strings.Contains(s.Text, defaultURL) && !strings.Contains(s.Text, "$AGORA_SERVER_URL") {
				continue
			}
			want := "its row in answers"
			for address, answer := range answers {
				if strings.Contains(s.Text, address) {
					want = answer
				}
			}
			check.Contains(t, m.With("CURL_HOME="+m.Dir).Run(shell(strings.ReplaceAll(s.Text, defaultURL, r.url))...), want)
		}
	}
}
