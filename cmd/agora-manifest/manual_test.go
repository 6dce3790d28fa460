package main

import (
	"flag"
	"testing"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/testkit/manual"
)

var update = flag.Bool("update", false, "rewrite this program's table in docs/commands.md")

func TestManualMatchesTheCommands(t *testing.T) {
	manual.CheckProgram(t, func() *cobra.Command { return new(program).rootCommand() }, *update)
}
