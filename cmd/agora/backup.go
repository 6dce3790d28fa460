package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/store"
)

func (p *program) backupCommand() *cobra.Command {
	return p.onStoreFile(&cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite store to a new file, while the server runs",
		Long: `Copy the SQLite store to a new file. The server may go on running: the copy holds all
that it had acknowledged when the backup began. Run it on the server's machine.

FILE appears only once it is complete and checked, and is never overwritten. It
holds every prompt and answer, and only its owner can read it.`,
		Example: `  agora backup "agora-$(date +%F).db"`,
	}, "pg_dump", p.backup)
}

func (p *program) backup(cmd *cobra.Command, db storeFile, file string) error {
	size, err := store.Backup(cmd.Context(), db.path, file)
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists already, and a backup overwrites nothing; give the name of a new file", file)
	case errors.Is(err, store.ErrNoStore):
		return fmt.Errorf("%w\nName the server's home with --home, or its store with --db", err)
	case errors.Is(err, store.ErrDamaged):
		return fmt.Errorf("%w\nNo backup was made. Keep your earlier ones; to go back to one, stop the server and run: %s", err, db.command("restore", "FILE"))
	case err != nil:
		return fmt.Errorf("%w\nNo backup was made", err)
	}
	return p.Print(struct {
		File  string `json:"file"`
		Store string `json:"store"`
		Bytes int64  `json:"bytes"`
	}{file, db.path, size}, fmt.Sprintf("Backed up %s to %s (%.1f MB).", db.path, file, float64(size)/1e6))
}
