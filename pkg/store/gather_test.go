package store

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestWhatACommitterGathers(t *testing.T) {
	type lanes struct{ Urgent, Bulk int }
	for _, c := range []struct {
		name       string
		joinable   bool
		last, want lanes
	}{
		{"few urgent writes, where writes join", true, lanes{4, 40}, lanes{3, 30}},
		{"few urgent writes, where none join", false, lanes{4, 40}, lanes{3, 30}},
		{"an urgent crowd, where writes join", true, lanes{16, 40}, lanes{12, 0}},
		{"an urgent crowd and two that missed it, where none join", false, lanes{16, 40}, lanes{18, 30}},
	} {
		q := writeQueue{joinable: c.joinable, urgent: lane{writes: make([]*write, 2)}}
		urgent, bulk := q.expected(&batch{urgent: share{writes: c.last.Urgent}, bulk: share{writes: c.last.Bulk}})
		check.Equal(t, c.name, lanes{urgent, bulk}, c.want)
	}
}
