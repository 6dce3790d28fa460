package logs

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	burst  = 5 // lines with one message in a window
	window = time.Minute
)

// Throttled returns a logger that an outage cannot flood. Of the records that
// share a message it writes five a minute. When the minute is over it writes the
// last of the rest, with their number as "repeats". Debug records all pass.
//
// A message should therefore be constant, with whatever varies in attributes.
// Call [Flush] or [FlushAll] at the end, or the last minute's numbers are lost.
func Throttled(logger *slog.Logger) *slog.Logger {
	if _, already := logger.Handler().(throttle); already {
		return logger
	}
	return slog.New(throttle{logger.Handler(), &ledger{}})
}

// Flush writes what a [Throttled] logger is holding back.
func Flush(logger *slog.Logger) {
	if t, ok := logger.Handler().(throttle); ok {
		t.ledger.flush()
	}
}

// FlushAll is [Flush] for every logger, in a program that is about to exit.
func FlushAll() {
	for l := range inWindow.Range {
		l.(*ledger).flush()
	}
}

// inWindow is the set of ledgers that are counting.
var inWindow sync.Map

type throttle struct {
	slog.Handler
	ledger *ledger
}

func (t throttle) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelInfo && t.ledger.holdBack(t.Handler, r) {
		return nil
	}
	return t.Handler.Handle(ctx, r)
}

func (t throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttle{t.Handler.WithAttrs(attrs), t.ledger}
}

func (t throttle) WithGroup(name string) slog.Handler {
	return throttle{t.Handler.WithGroup(name), t.ledger}
}

// ledger counts the messages of one window.
type ledger struct {
	mu        sync.Mutex
	byMessage map[string]*tally // nil between windows
}

type tally struct {
	count int
	// The last record held back, and where it was going.
	last slog.Record
	to   slog.Handler
}

func (l *ledger) holdBack(to slog.Handler, r slog.Record) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byMessage == nil {
		l.byMessage = map[string]*tally{}
		inWindow.Store(l, nil)
		time.AfterFunc(window, l.endWindow)
	}
	t := l.byMessage[r.Message]
	if t == nil {
		t = &tally{}
		l.byMessage[r.Message] = t
	}
	if t.count++; t.count <= burst {
		return false
	}
	t.last, t.to = r.Clone(), to
	return true
}

func (l *ledger) endWindow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeHeld()
	l.byMessage = nil
	inWindow.Delete(l)
}

func (l *ledger) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeHeld()
}

// writeHeld keeps the records' order, so that when trouble comes and goes, the
// last line tells how things stand.
func (l *ledger) writeHeld() {
	for _, t := range slices.SortedFunc(maps.Values(l.byMessage), func(a, b *tally) int { return a.last.Time.Compare(b.last.Time) }) {
		if t.count > burst {
			t.last.AddAttrs(slog.Int("repeats", t.count-burst))
			_ = t.to.Handle(context.Background(), t.last) // there is nowhere else to report it
			t.count = burst
		}
	}
}
