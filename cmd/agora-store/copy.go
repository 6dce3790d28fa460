package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/store"
)

const envDB = "AGORA_DB"

func copyCommand(globals *cli.Globals) *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy a SQLite store to an empty PostgreSQL database",
		Long: `Copy a SQLite store to an empty PostgreSQL database, with its work, nodes and tokens.
Stop the server first. The SQLite file is only read, and a failure copies nothing.

Keep a password out of the command line: put the URL in AGORA_DB, or use ~/.pgpass.`,
		Example: `  export AGORA_DB='postgres://agora@db.example.com/agora?sslmode=verify-full'
  agora-store copy
  agora-store`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // not repeated, since one may hold a password
				return errors.New("copy takes no arguments; use --from and --to")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			from, to, err := copyEnds(globals, cmd, from, to)
			if err != nil {
				return err
			}
			ctx, _ := cli.Shutdown(cmd.Context())
			tables, err := store.Copy(ctx, from, to, copyProgress())
			if err != nil {
				return cli.Stopped(ctx, adviseCopy(err))
			}
			done := copied{From: from, To: store.Describe(to), Tables: tables}
			for _, t := range tables {
				done.Rows += t.Rows
			}
			return globals.Print(done, done.text())
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "`PATH` of the SQLite store (default the home's)")
	cmd.Flags().StringVar(&to, "to", "", "`URL` of the PostgreSQL database (default $AGORA_DB, else db in agora.json)")
	return cmd
}

// copyEnds fills in what the flags leave out. The variable and the file each name
// one database, which is the source or the target according to its kind.
func copyEnds(globals *cli.Globals, cmd *cobra.Command, from, to string) (source, target string, err error) {
	var inFile, sqlite config.Settings
	home, err := globals.Load(cmd, &inFile)
	if err != nil {
		return "", "", err
	}
	for _, db := range []string{config.Env(envDB), inFile.DB} {
		if err := config.CheckDB(db); err != nil {
			return "", "", err
		} else if config.IsPostgres(db) {
			to = cmp.Or(to, db)
		} else {
			sqlite.DB = cmp.Or(sqlite.DB, db)
		}
	}
	if !config.IsPostgres(to) {
		return "", "", cli.Usagef("name the PostgreSQL database as postgres://USER@HOST/NAME, in %s or with --to", envDB)
	}
	if from == "" {
		from, err = home.Database(&sqlite)
	}
	if config.IsPostgres(from) || config.CheckDB(from) != nil {
		err = errors.New("the store to copy is not a SQLite file; name one with --from PATH")
	}
	return from, to, err
}

// copyProgress reports on stderr when a table is through, and every few seconds until then.
func copyProgress() func(store.Table, int64) {
	last := time.Now()
	return func(t store.Table, rows int64) {
		if rows == t.Rows || time.Since(last) > 2*time.Second {
			fmt.Fprintf(os.Stderr, "%-16s %d of %d rows\n", t.Name, rows, t.Rows)
			last = time.Now()
		}
	}
}

func adviseCopy(err error) error {
	switch {
	case errors.Is(err, store.ErrInUse):
		return fmt.Errorf("%w\nStop that server first: what it writes would be missing from the copy, or mixed with it", err)
	case errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("%w\nNothing was copied. Make a new database with `createdb NAME`, and copy to that", err)
	case errors.Is(err, store.ErrNoStore):
		return fmt.Errorf("%w\nName the server's home with --home, or its store with --from", err)
	default:
		return err
	}
}

type copied struct {
	From   string        `json:"from"`
	To     string        `json:"to"`
	Rows   int64         `json:"rows"`
	Tables []store.Table `json:"tables"`
}

func (c copied) text() string {
	return fmt.Sprintf(`Copied %d rows from %s to %s. The counts of all %d tables match.

Next: start the server with the database's URL in %s, or as "db" in agora.json.
Without that, it would go on with the SQLite file, which is unchanged.`, c.Rows, c.From, c.To, len(c.Tables), envDB)
}
