// Command agora-store is Agora's central store alone: REST and the database.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
)

func main() {
	os.Exit(cli.Execute(serveCommand(), func(_ *cobra.Command, err error) string { return err.Error() }))
}
