package httpx

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAQuietStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		s := newStream(w)
		time.Sleep(KeepAlive - time.Second)
		if err := s.Add([]byte("6"), []any{"half", make(chan int)}); err == nil {
			t.Fatal("added what JSON cannot hold")
		}
		check.OK(t, errors.Join(s.Add([]byte("7"), struct{}{}), s.Flush()))
		time.Sleep(2*KeepAlive + time.Second)
		s.close()
		time.Sleep(2 * KeepAlive)
		if want := "id: 7\ndata: {}\n\n: keep-alive\n\n: keep-alive\n\n"; w.Body.String() != want {
			t.Fatalf("wrote %q, want %q", w.Body, want)
		}
	})
}

func TestABodyOfUnknownLengthIsBoundedToo(t *testing.T) {
	r := httptest.NewRequest("POST", "/", strings.NewReader("12345"))
	r.ContentLength = -1
	if _, err := ReadBody(httptest.NewRecorder(), r, 4); !errors.Is(err, agora.ErrTooLarge) {
		t.Fatalf("ReadBody = %v", err)
	}
}

func TestInternalErrorsStayInside(t *testing.T) {
	w := httptest.NewRecorder()
	WriteError(w, errors.New("open /secret/path"))
	if w.Code != 500 || strings.Contains(w.Body.String(), "secret") {
		t.Fatalf("%d %s", w.Code, w.Body)
	}
}

func TestBaseURLBelievesOnlyALocalProxy(t *testing.T) {
	for peer, want := range map[string]string{"127.0.0.1:9": "https://example.com", "192.0.2.1:9": "http://example.com"} {
		r := httptest.NewRequest("GET", "/", nil)
		r.RemoteAddr = peer
		r.Header.Set("X-Forwarded-Proto", "https")
		if got := BaseURL(r, ""); got != want {
			t.Errorf("from %s: %s, want %s", peer, got, want)
		}
	}
}

type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (w *deadlineRecorder) SetWriteDeadline(at time.Time) error {
	w.deadline = at
	return nil
}

// A reader that was dropped would resume at the same event, and be dropped again.
func TestASlowLinkHasTimeForALargeEvent(t *testing.T) {
	w, start := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}, time.Now()
	s := newStream(w)
	defer s.close()
	check.OK(t, errors.Join(s.Add(nil, strings.Repeat("x", agora.MaxAnswerBytes)), s.Flush()))
	if got, needed := w.deadline.Sub(start), agora.TransferTime(agora.MaxAnswerBytes); got < needed {
		t.Errorf("the reader has %s, and needs %s", got, needed)
	}
}
