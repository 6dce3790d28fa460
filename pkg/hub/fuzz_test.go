package hub

import (
	"errors"
	"slices"
	"testing"
	"time"
)

// Whatever cursor comes in, the next is short, and keeps this server's place and the others'.
func FuzzChangeCursor(f *testing.F) {
	for _, seed := range []string{"", "self.a1", "other.5_self.z_third.-1", "_._.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		l := &changeLog{id: "self"}
		_, others := l.parseCursor(cursor)
		next := l.formatCursor(time.Hour, others)
		if since, again := l.parseCursor(next); since != time.Hour || !slices.Equal(again, others) || len(next) > maxCursorPlaces*(maxPlaceBytes+1) {
			t.Fatalf("the next is %q", next)
		}
	})
}

// A search's cursor is refused, or means the same when it is written again.
func FuzzSearchCursor(f *testing.F) {
	for _, seed := range []string{"", "1700000000000-42", "1-", "-1-2", "1--2", "99999999999999999999-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		at, seq, err := searchCursor(cursor)
		if errors.Is(err, ErrBadCursor) {
			return
		}
		if againAt, againSeq, err := searchCursor(FormatCursor(at) + "-" + FormatCursor(seq)); err != nil || againAt != at || againSeq != seq {
			t.Fatalf("%d and %d came back as %d and %d, %v", at, seq, againAt, againSeq, err)
		}
	})
}
