package governed

import (
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// listener keeps the end of the text that passes through it.
type listener struct {
	runtime.Sink

	mu   sync.Mutex
	text []byte
}

func (l *listener) Emit(e agora.Event) {
	if e.Type == agora.EventText {
		l.mu.Lock()
		if l.text = append(l.text, e.Text...); len(l.text) > 2*agora.MaxAnswerBytes {
			l.text = append(l.text[:0], l.text[len(l.text)-agora.MaxAnswerBytes:]...)
		}
		l.mu.Unlock()
	}
	l.Sink.Emit(e)
}

func (l *listener) heard() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

// reportIn returns the JSON object in an answer's last report block, or nil. The
// object may be in a code fence.
func reportIn(answer string) agora.Object {
	end := strings.LastIndex(answer, agora.ReportClose)
	start := strings.LastIndex(answer[:max(end, 0)], agora.ReportOpen)
	if start < 0 || end-start > agora.MaxAnswerBytes {
		return nil
	}
	block := strings.TrimSpace(answer[start+len(agora.ReportOpen) : end])
	block = strings.TrimSpace(strings.TrimPrefix(strings.Trim(block, "`"), "json"))
	if !strings.HasPrefix(block, "{") || !jsontext.Value(block).IsValid() {
		return nil
	}
	return agora.Object(block)
}
