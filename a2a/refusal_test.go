package a2a_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestHermesBridgeIsToldWhyItsMessageIsRefused(t *testing.T) {
	const urllib = "Python-urllib/3.11"
	each(t, func(t *testing.T, f *fixture) {
		f.store.Worker("lab", "coder")
		for _, c := range []struct{ path, words, reason string }{
			{"", "hello", "/agents/<node>/<agent>/"},
			{"/agents/box/codre", "hello", "codre"},
			{"/agents/box/coder", " ", "message.parts"},
		} {
			body := rpc("SendStreamingMessage", say("m", "contextId", "chat/1", c.words))
			noChat := rpc("SendStreamingMessage", say("m", "contextId", "chat", c.words))
			f.at(c.path).do(http.MethodPost, body, "User-Agent", urllib, "Accept", "text/event-stream").refused(200, -32602, c.reason)
			f.at(c.path).do(http.MethodPost, noChat, "User-Agent", urllib).refused(200, -32602, c.reason)
			f.at(c.path).do(http.MethodPost, body).refused(200, -32602, c.reason)

			stream := f.at(c.path).do(http.MethodPost, body, "User-Agent", urllib)
			var frames []string
			for frame, ok := stream.next(); ok; frame, ok = stream.next() {
				frames = append(frames, frame.String())
			}
			check.Is(t, len(frames), 3)
			check.Contains(t, frames[0], "Error = ", c.reason, " last")
			check.Contains(t, frames[1], "FAILED ", c.reason)
			check.Is(t, frames[2], "error -32602")
		}
		hello := rpc("SendStreamingMessage", say("m", "contextId", "chat/1", "hello"))
		f.as("wrong").do(http.MethodPost, hello, "User-Agent", urllib).refused(401, -31401, "token")
		check.Is(t, len(f.dispatches()), 0)
	})
}

func TestAWrongAddressNamesTheRightOne(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.call("initialize", `{}`).refused(200, -32601, "/mcp")
		lost := f.at("/agents/coder").call("SendMessage", send("m")).json()
		check.Contains(t, lost.Get("message").Str, "/agents/<node>/<agent>/", "/mcp")
	})
}

func TestTheAddressInACardLeadsBackToTheCard(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for _, base := range []string{"", "/agents/box/coder"} {
			card := f.at(base+cardPath).do(http.MethodGet, "").json()
			path := strings.TrimPrefix(card.Get("supportedInterfaces.0.url").Str, f.url)
			check.Is(t, f.at(path+cardPath).do(http.MethodGet, "").json().Raw, card.Raw)
		}
	})
}
