// Command agora hands work to coding agents, and runs the server and the nodes
// that do it.
package main

import (
	"os"

	"github.com/agora/agora/cmd/internal/cli"
)

func main() { os.Exit(cli.Execute(rootCommand(), describeError)) }
