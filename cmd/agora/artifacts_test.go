//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestAnArtifactCannotSteerATerminal(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora-store")
	shown := func(content string, exit int) string {
		put := m.Command("agora", "artifacts", "put", "--json", "--file=-", "--name=n", "--kind=k", "--owner-kind=other", "--owner-ref=r")
		put.Stdin = strings.NewReader(content)
		id := gjson.GetBytes(check.Must(put.Output()), "id").String()
		return proc.StartOnTerminal(t, m.Command("agora", "artifacts", "content", id)).Exits(exit).Stdout.String()
	}
	check.Equal(t, "text on a terminal", shown("plain \x1b]0;title\a\x1b[31mwords\n", 0), "plain words\r\n")
	check.Contains(t, shown("\xff\x1b[2J", 1), "is not text; save it with")
}
