package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// endless reads as one letter for ever.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

// memoryCap is far below what any of this input would take if it were decoded.
const memoryCap = 384 << 20

// capped returns a command that the kernel stops from growing far past
// memoryCap. The race detector maps more than that for itself.
func capped(command string) []string {
	if !proc.Race() {
		command = fmt.Sprintf("ulimit -d %d && exec %s", 2*memoryCap>>10, command)
		return []string{"/bin/sh", "-c", command}
	}
	return strings.Fields(command)
}

func TestInputFarPastTheLimitsIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	const token = "the-admin-token-of-this-test"
	m := proc.NewMachine(t).With("AGORA_API_TOKEN="+token, "GOMEMLIMIT=192MiB")
	process := m.Start(capped("agora start --json --listen 127.0.0.1:0")...)
	url := process.Stdout.Await(`"url": ?"([^"]+)"`)[1]

	refuses := func(path, what string, body io.Reader, length int64, mentions string) {
		t.Helper()
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+path, body)
		check.OK(t, err)
		r.ContentLength = length
		r.Header.Set("Content-Type", "application/json")
		response, err := bearer(token).RoundTrip(r)
		if err != nil {
			t.Fatalf("%s to %s: %v\n%s", what, path, err, process)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body) // the server may hang up on the rest of the body
		if !strings.Contains(string(answer), mentions) || len(answer) > 2000 || response.StatusCode >= 500 {
			t.Errorf("%s to %s = %d %.300s (%d bytes), want %q", what, path, response.StatusCode, answer, len(answer), mentions)
		}
	}
	refusesText := func(path, what, body, mentions string) {
		t.Helper()
		refuses(path, what, strings.NewReader(body), int64(len(body)), mentions)
	}

	deep := `[{"metadata":{"a":` + strings.Repeat("[", 500_000) + strings.Repeat("]", 500_000) + `}}]`
	const message = `{"message":{"messageId":"m","role":"ROLE_USER","parts":%s}}`
	for _, door := range []struct {
		path, around string // around has a place for a value
		maxBytes     int
	}{
		{"/api/runtime-dispatches", `{"prompt":"p","metadata":{"a":%s}}`, agora.MaxBodyBytes},
		{"/api/runtime-nodes/n/dispatches/x/events", `{"instance_id":"i","claim_token":"t","events":%s}`, agora.MaxWorkerBodyBytes},
		{"/api/runtime-nodes/n/dispatches/x/complete", `{"result_envelope":{"claims":%s}}`, agora.MaxWorkerBodyBytes},
		{"/a2a", `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":` + message + `}`, agora.MaxBodyBytes},
		{"/a2a/message:send", message, agora.MaxBodyBytes},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agora_task","arguments":{"prompt":%s}}}`, agora.MaxBodyBytes},
	} {
		refuses(door.path, "a terabyte", endless{}, 1<<40, "body is larger than")
		refuses(door.path, "an endless body", endless{}, -1, "body is larger than")
		refusesText(door.path, "a long array", fmt.Sprintf(door.around, "["+strings.Repeat("{},", door.maxBytes/3-100)+"{}]"), "items in its arrays")
		refusesText(door.path, "deep nesting", fmt.Sprintf(door.around, deep), "depth")
	}
	for path, body := range promptRequests(strings.Repeat("x", 9*agora.MaxPromptChars)) {
		refusesText(path, "a long prompt", body, "200000")
	}
	refusesText("/api/dashboard/session/login", "a long password", `{"username":"admin","password":"`+strings.Repeat("x", 1<<20)+`"}`, "than")
	refusesText("/api/runtime-nodes/n/dispatches/x/events", "the longest array that is decoded",
		`{"instance_id":"i","claim_token":"t","events":[`+strings.Repeat("{},", agora.MaxBodyItems-1)+`{}]}`, "events")

	check.Equal(t, "the answer afterwards", m.Run("agora", "run", "still here"), "still here\n")
	peak := peakMemory(t, process)
	if t.Logf("peak memory: %d MiB", peak>>20); peak > memoryCap && !proc.Race() {
		t.Errorf("that is past %d MiB", memoryCap>>20)
	}

	stdio := m.Command(capped("agora mcp")...)
	stdio.Stdin = endless{}
	check.Contains(t, proc.Start(t, stdio).Exits(1).Stderr.String(), "larger than 32 MiB")
}
