package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/config"
)

// storeFile is the SQLite file that a command opens itself, instead of asking the server.
type storeFile struct {
	path string
	home config.Home
	// named is set if the path came from --db.
	named bool
}

// onStoreFile gives cmd the flag --db, and has it run with the store's file and its
// one argument. For a PostgreSQL store it fails, and recommends postgresTool.
func (p *program) onStoreFile(cmd *cobra.Command, postgresTool string, run func(cmd *cobra.Command, db storeFile, file string) error) *cobra.Command {
	var settings config.Settings
	cmd.Flags().StringVar(&settings.DB, "db", "", "`PATH` of the store (default the running server's, else $AGORA_DB, agora.json's, or store.db in the home)")
	cmd.Args = cli.Exactly(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "" || args[0] == "-" {
			return cli.Usagef("FILE must be the name of a file")
		}
		db, err := p.findStoreFile(cmd, &settings)
		if err != nil {
			return err
		}
		if config.IsPostgres(db.path) {
			return fmt.Errorf("the store is in PostgreSQL, and %s is for SQLite; use %s", cmd.CommandPath(), postgresTool)
		}
		ctx, _ := cli.Shutdown(cmd.Context()) // so that a signal leaves no partial file
		cmd.SetContext(ctx)
		return cli.Stopped(ctx, run(cmd, db, args[0]))
	}
	return cmd
}

func (p *program) findStoreFile(cmd *cobra.Command, settings *config.Settings) (storeFile, error) {
	home, err := p.Load(cmd, settings)
	db := storeFile{path: settings.DB, home: home, named: cmd.Flags().Changed("db") && settings.DB != ""}
	if err != nil || db.named {
		return db, err
	}
	// Every other command would act on that server, so this one must not quietly act on another.
	if url := config.Env(config.EnvServerURL); url != "" && !cmd.Flags().Changed("home") {
		if running, _ := home.Running(); running.URL != url {
			return db, fmt.Errorf("%s is set, but %s works only on this machine's files; on the server's machine, run it with --home DIR",
				config.EnvServerURL, cmd.CommandPath())
		}
	}
	db.path, err = home.Database(settings)
	return db, err
}

// command spells a command that uses the same store.
func (db storeFile) command(args ...string) string {
	if db.named {
		args = append(args, "--db", db.path)
	}
	return invocation(db.home).Line(args...)
}
