//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

// post sends JSON as A2A, MCP and REST all take it.
func post(t *testing.T, url, token, body string) (status int, header http.Header, answer string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	check.OK(t, err)
	r.Header.Set("Content-Type", "application/json")
	response, err := bearer(token).RoundTrip(r)
	check.OK(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check.OK(t, err)
	return response.StatusCode, response.Header, string(data)
}

// promptRequests returns, by path, a request in each protocol that sends a prompt.
func promptRequests(prompt string) map[string]string {
	return map[string]string{
		"/api/runtime-dispatches": fmt.Sprintf(`{"prompt":%q}`, prompt),
		"/a2a": fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"configuration":{"returnImmediately":true},
			"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":%q}]}}}`, prompt),
		"/mcp": fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call",
			"params":{"name":"agora_task","arguments":{"action":"dispatch","prompt":%q}}}`, prompt),
	}
}

func TestLogsKeepSecretsAndSurviveAnOutage(t *testing.T) {
	t.Parallel()
	// The answer is the prompt in upper case, so one word marks all that is private.
	const marker, prompt, adminToken = "zebra", "the zebra prompt", "the-zebra-admin-token"
	cluster, database := postgres.Own(t)
	shared := []string{
		"AGORA_DB=" + strings.Replace(database, "agora@", "agora:zebra-password@", 1) + "&password=zebra-password",
		"AGORA_API_TOKEN=" + adminToken, "AGORA_LOG_LEVEL=debug", "AGORA_DEFAULT_TARGET=upper",
	}
	m := proc.NewMachine(t).With(shared...)
	writeSettings(t, m, `{"log_format": "json", "log_level": "error", "misspelt": 1}`)
	server := m.Serve("agora", "start", "--agent", `fails=exec:sh -c "cat >&2; exit 1"`, "--agent", "hangs=exec:sh -c 'cat; sleep 600'")
	replica := proc.NewMachine(t).With(shared...).Serve("agora-store", "--log-format", "json")
	token, farToken := clientToken(m, "caller"), nodeToken(m, "far")
	node := proc.NewMachine(t).With("AGORA_NODE_API_TOKEN="+farToken, "AGORA_LOG_FORMAT=json").
		Start("agora", "node", "--id", "far", "--server", replica.URL, "--log-level", "debug", "--agent", "upper=exec:tr a-z A-Z")
	node.Stdout.Await("is online")

	check.Contains(t, m.Run("agora", "run", prompt), "ZEBRA")
	check.Contains(t, m.Start("agora", "run", "--to", "fails", prompt).Exits(1).Stderr.String(), marker)
	check.Contains(t, artifact(dialA2A(t, server.URL, token).stream("dsh:far:upper", prompt), "StreamText"), "ZEBRA")
	check.Contains(t, dialMCP(t, server.URL+"/mcp", token).ask("dsh:far:upper", prompt).Answer(), "ZEBRA")
	hanging := detach(m, "--to", "hangs", prompt)
	m.Start("agora", "follow", "--json", hanging).Stdout.Await(marker)
	m.Run("agora", "cancel", hanging, "--reason", "a zebra's reason")
	server.Stderr.Await("stopped an agent")

	for path, body := range promptRequests(prompt) {
		for _, bad := range []string{body[:len(body)-1], prompt, `{"zebra":1}`, strings.Replace(body, `"method":"`, `"method":"zebra`, 1)} {
			post(t, server.URL+path+"?token="+token, token, bad)
		}
		post(t, server.URL+path+"/zebra", token, body)
		post(t, server.URL+path, "a-wrong-zebra-token", body)
	}

	cluster.Crash()
	for range 50 {
		for path, body := range promptRequests(prompt) {
			_, _, answer := post(t, server.URL+path, token, body)
			check.Contains(t, answer, "unavailable")
		}
		post(t, replica.URL+"/api/runtime-dispatches", adminToken, `{"prompt":"zebra"}`)
	}
	server.Stderr.Await(`failing","task":"check the store"`)
	check.OK(t, cluster.Start())
	server.Stderr.Await(`works again","task":"check the store"`)

	for p, events := range map[*proc.Process][]string{
		node:            {"online", "dispatch ended"},
		server.Process:  {"serving", "request refused", "request refused while the store is unavailable", "a key is not a setting, and is ignored"},
		replica.Process: {"serving", "request refused while the store is unavailable"},
	} {
		log := p.Stderr.String()
		for _, secret := range []string{marker, token, farToken} {
			if all := log + p.Stdout.String(); strings.Contains(strings.ToLower(all), strings.ToLower(secret)) {
				t.Errorf("%s wrote %q:\n%s", p, secret, all)
			}
		}
		seen := map[string]int{}
		for line := range strings.Lines(log) {
			var entry struct{ Level, Msg string }
			check.OK(t, json.Unmarshal([]byte(line), &entry))
			// Five a minute, and a slow run may see a second minute.
			if seen[entry.Msg]++; seen[entry.Msg] == 12 && entry.Level != "DEBUG" {
				t.Errorf("%s flooded its log with %q", p, entry.Msg)
			}
		}
		for _, event := range events {
			if seen[event] == 0 {
				t.Errorf("%s did not log %q:\n%s", p, event, log)
			}
		}
	}
}

func TestWorkThatGoesWellLogsNothing(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start")
	store := rest(t, server.URL, clientToken(m, "caller"))
	for range 20 {
		d, err := store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}, WaitMS: 20_000})
		check.OK(t, err)
		check.Equal(t, "the status", d.Status, agora.Completed)
	}
	post(t, server.URL+"/api/runtime-dispatches", "wrong", "{}")
	server.Signal(syscall.SIGTERM)
	server.Exits(0).Stderr.Await(`^time=\S+ level=INFO msg=serving url=.*\n(.* msg=draining .*\n)?time=\S+ level=INFO msg="stopped serving"\n$`)
}

func TestBadLogSettings(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	check.Contains(t, m.Start("agora", "start", "--log-level", "loud").Exits(1).Stderr.String(), "--log-level must be debug, info, warn or error")
	check.Contains(t, m.With("AGORA_LOG_FORMAT=xml").Start("agora-store").Exits(1).Stderr.String(), "--log-format must be text or json")
}
