// Command agora-store is Agora's central store alone: REST and the database.
package main

import (
	"os"

	"github.com/agora/agora/cmd/internal/cli"
)

func main() { os.Exit(cli.Execute(serveCommand(), error.Error)) }
