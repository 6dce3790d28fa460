//go:build unix

package main

import (
	"net/http"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestEveryProtocolIsToldToComeBack(t *testing.T) {
	t.Parallel()
	for flag, status := range map[string]int{
		"--max-streams": http.StatusTooManyRequests, "--max-pending": http.StatusTooManyRequests, "--max-connections": http.StatusServiceUnavailable,
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			const token = "the-admin-token-of-this-test"
			m := proc.NewMachine(t).With("AGORA_API_TOKEN=" + token)
			server := m.Serve("agora", "start", "--no-node", flag, "1")
			store := rest(t, server.URL, token)
			_, err := store.NodeHeartbeat(t.Context(), testkit.Heartbeat("n"))
			check.OK(t, err)

			// One dispatch waits and one stream is open, which fills whichever limit is 1.
			var id string
			check.Eventually(t, "the dispatch is taken", func() bool {
				d, err := store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}})
				id = d.ID
				return err == nil
			})
			check.Eventually(t, "the stream is open", func() bool {
				stream, err := (&http.Client{Transport: bearer(token)}).Get(server.URL + "/api/runtime-dispatches/" + id + "/events")
				check.OK(t, err)
				t.Cleanup(func() { stream.Body.Close() })
				return stream.StatusCode == http.StatusOK
			})

			for path, body := range promptRequests("more") {
				got, header, answer := post(t, server.URL+path, token, body)
				check.Contains(t, answer, flag)
				if path == "/mcp" && flag == "--max-pending" {
					check.Contains(t, answer, `"isError":true`)
					continue
				}
				if got != status || header.Get("Retry-After") == "" {
					t.Errorf("%s = %d with %v, want %d and Retry-After", path, got, header, status)
				}
				if path == "/a2a" {
					check.Contains(t, answer, `"jsonrpc":"2.0"`, `"error":{"code":-32000`)
				}
			}
		})
	}
}
