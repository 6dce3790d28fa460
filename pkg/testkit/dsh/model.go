package dsh

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

// Model is a scripted model that speaks DeepSeek's chat completions. It follows
// the [Script] in the prompt, or else the function given to [Model.Answer].
type Model struct {
	URL string

	mu       sync.Mutex
	answer   func(Request) Reply
	requests []Request
	gates    map[string]*Gate
}

// NewModel starts a model, which stops when the test ends.
func NewModel(t testing.TB) *Model {
	m := &Model{gates: map[string]*Gate{}, answer: func(Request) Reply { return Say("ok") }}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Answer sets what replies to requests that hold no script. It is called
// concurrently. The default says "ok".
func (m *Model) Answer(answer func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// NewGate returns a closed gate.
func (m *Model) NewGate() *Gate {
	g := &Gate{Name: rand.Text(), reached: newLatch(), released: newLatch(), dropped: newLatch()}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gates[g.Name] = g
	return g
}

// Requests returns the requests so far, apart from those for a session's title.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// LastRequest returns the latest request that [Request.Saw] text.
func (m *Model) LastRequest(t testing.TB, text string) Request {
	t.Helper()
	for _, r := range slices.Backward(m.Requests()) {
		if r.Saw(text) {
			return r
		}
	}
	t.Fatalf("the model never saw %q", text)
	return Request{}
}

func (m *Model) replyTo(r Request) Reply {
	if r.forTitle() {
		return Say("A test")
	}
	m.mu.Lock()
	m.requests = append(m.requests, r)
	answer := m.answer
	m.mu.Unlock()
	if reply, found := scripted(r.Messages); found {
		return reply
	}
	return answer(r)
}

type object = map[string]any

func (m *Model) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // DSH hung up
	}
	reply := m.replyTo(parseRequest(r.Header.Get("X-Deepseek-Harness-Session-Id"), body))
	m.mu.Lock()
	gate := m.gates[reply.Hold]
	m.mu.Unlock()
	if reply.Hold != "" && gate == nil {
		reply.Fail = "the gate belongs to another model"
	}
	if reply.Fail != "" {
		// DSH would retry a 500 for 15 seconds.
		http.Error(w, string(agora.ObjectOf(object{"error": object{"message": reply.Fail}})), cmp.Or(reply.Status, http.StatusBadRequest))
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	out := completion{w}
	out.chunks("reasoning_content", reply.Reasoning)
	out.chunks("content", reply.Text)
	if gate != nil && !gate.pass(r.Context()) {
		return
	}
	out.chunks("content", reply.Rest)
	for i, call := range reply.Calls {
		function := object{"name": call.Name, "arguments": call.Arguments}
		out.delta("tool_calls", []object{{"index": i, "id": "call_" + rand.Text(), "function": function}})
	}
	out.finish(reply)
}

// completion writes one streamed reply.
type completion struct{ w http.ResponseWriter }

func (c completion) send(data []byte) {
	fmt.Fprintf(c.w, "data: %s\n\n", data)
	_ = http.NewResponseController(c.w).Flush() // DSH may hang up at any time
}

func (c completion) delta(field string, value any) {
	c.send(agora.ObjectOf(object{"choices": []object{{"delta": object{field: value}}}}))
}

func (c completion) chunks(field string, texts []string) {
	for _, text := range texts {
		c.delta(field, text)
	}
}

func (c completion) finish(reply Reply) {
	reason := "stop"
	switch {
	case reply.Truncated:
		reason = "length"
	case len(reply.Calls) > 0:
		reason = "tool_calls"
	}
	last := object{"choices": []object{{"delta": object{}, "finish_reason": reason}}}
	if u := reply.Usage; u != nil {
		last["usage"] = object{"prompt_tokens": u.Input, "completion_tokens": u.Output, "prompt_cache_hit_tokens": u.Cached}
	}
	c.send(agora.ObjectOf(last))
	c.send([]byte("[DONE]"))
}
