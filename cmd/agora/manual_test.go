package main

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/manual"
)

var update = flag.Bool("update", false, "rewrite this program's table in docs/commands.md")

func TestManualMatchesTheCommands(t *testing.T) {
	manual.CheckProgram(t, rootCommand, *update)

	page := manual.Read(t, "docs/cli.md")
	var listed, built []string
	for _, usage := range page.Column("Commands", "Command") {
		listed = append(listed, strings.Fields(usage)[0])
	}
	for _, cmd := range rootCommand().Commands() {
		built = append(built, cmd.Name())
	}
	manual.Same(t, "the commands in docs/cli.md", listed, append(built, "completion"))

	// These tables leave out the words that all their rows start with.
	for start, usages := range map[string][]string{
		"":                    slices.Concat(page.Column("Commands", "Command"), page.Column("Tokens", "Command"), manual.Read(t, "docs/dsh-install.md").Column("Commands", "Command")),
		"run":                 page.Column("run and follow", "Flag of run"),
		"reply":               page.Column("Questions and reply", "Flag of reply"),
		"coordination":        manual.Read(t, "docs/runs.md").Column("Command line", "agora coordination"),
		"coordination create": manual.Read(t, "docs/runs.md").Column("Command line", "Flag of create"),
	} {
		if len(usages) == 0 {
			t.Errorf("the table of agora %s is gone", start)
		}
		for _, usage := range usages {
			if err := manual.CheckMention(rootCommand(), start+" "+usage); err != nil {
				t.Errorf("%s: %v", usage, err)
			}
		}
	}
}
