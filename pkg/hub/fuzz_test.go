package hub

import (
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
