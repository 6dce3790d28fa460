package action_test

import (
	"testing"

	"github.com/agora/agora/pkg/action"
)

func TestTableAlignsByWidthOnATerminal(t *testing.T) {
	got := action.Table([][]string{{"NAME", "STATE", "NOTE"}, {"发布计划", "", "好"}, {"cafe\u0301", "done", "ok"}})
	want := "NAME      STATE  NOTE\n发布计划  -      好\ncafe\u0301      done   ok"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
