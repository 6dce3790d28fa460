//go:build unix

package dsh

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/websocket"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// Dialog is DSH's question dialog with one question, as the web page gets it.
type Dialog struct {
	// Question is {id, header, question, detail, options}.
	Question gjson.Result

	session Session
	id      string
	events  *websocket.Conn
}

// Dialog waits until the session's user is asked something.
func (s Session) Dialog(t testing.TB) Dialog {
	t.Helper()
	events, err := websocket.Dial("ws"+strings.TrimPrefix(s.web.URL, "http")+"/api/events.mux", "", s.web.URL)
	check.OK(t, err)
	t.Cleanup(func() { events.Close() })
	d := Dialog{session: s, events: events}
	asked := d.await(t, "question/requested")
	d.id, d.Question = asked.Get("rpcId").Str, asked.Get("payload.questions.0")
	return d
}

func (d Dialog) await(t testing.TB, kind string) gjson.Result {
	t.Helper()
	check.OK(t, d.events.SetReadDeadline(time.Now().Add(check.Patience)))
	for {
		var frame string
		if err := websocket.Message.Receive(d.events, &frame); err != nil {
			t.Fatalf("no %s came in session %s: %v", kind, d.session.ID, err)
		}
		if event := gjson.Parse(frame); event.Get("payload.type").Str == kind && event.Get("payload.sessionId").Str == d.session.ID {
			return event
		}
	}
}

// Choose answers with one of the options.
func (d Dialog) Choose(t testing.TB, label string) {
	t.Helper()
	d.answer(t, object{"selected": []string{label}})
}

// Type answers in the user's own words.
func (d Dialog) Type(t testing.TB, words string) {
	t.Helper()
	d.answer(t, object{"selected": []string{}, "custom": words})
}

func (d Dialog) answer(t testing.TB, answer object) {
	t.Helper()
	answer["id"] = d.Question.Get("id").Str
	value := object{"sessionId": d.session.ID, "answer": object{"answers": []object{answer}}}
	body := agora.ObjectOf(object{"type": "client-response", "rpcId": d.id, "result": object{"ok": true, "value": value}})
	response, err := http.Post(d.session.web.URL+"/api/respond", "application/json", bytes.NewReader(body))
	check.OK(t, err)
	defer response.Body.Close()
	if receipt := check.Must(io.ReadAll(response.Body)); !gjson.GetBytes(receipt, "accepted").Bool() {
		t.Fatalf("DSH did not take the answer: %s", receipt)
	}
	d.AwaitClosed(t)
}

// AwaitClosed waits until the dialog is answered or withdrawn.
func (d Dialog) AwaitClosed(t testing.TB) {
	t.Helper()
	d.await(t, "question/resolved")
	d.events.Close()
}
