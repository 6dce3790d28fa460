package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const backInTime = `The store goes back to the moment of the backup:
  - Tokens and users added since then are gone.
  - Tokens revoked since then stay revoked, as do removed users and old passwords,
    unless the store that knew of that is missing or cannot be read.
  - Work that was unfinished then runs again, even if it has finished since.
  - Work sent since then is gone.`

func (p *program) restoreCommand() *cobra.Command {
	return p.onStoreFile(&cobra.Command{
		Use:   "restore FILE",
		Short: "Replace the SQLite store with a backup",
		Long: `Replace the SQLite store with a backup. Stop the server first. FILE is checked before
anything changes, and the store that it replaces is kept under another name.

` + backInTime,
		Example: "  agora restore agora-2027-01-31.db",
	}, "pg_restore", p.restore)
}

func (p *program) restore(cmd *cobra.Command, db storeFile, file string) error {
	kept, err := store.Restore(cmd.Context(), file, db.path)
	switch {
	case errors.Is(err, store.ErrInUse):
		db.named = true // once its server has stopped, nothing else says which store it had
		return fmt.Errorf("%w\nStop that, then run: %s", err, db.command("restore", file))
	case errors.Is(err, store.ErrNoStore), errors.Is(err, store.ErrDamaged):
		return fmt.Errorf("%w\nNothing was changed. Give an intact file that `agora backup` made", err)
	case err != nil:
		return err
	}
	text := fmt.Sprintf("Restored %s from %s.\n", db.path, file)
	if kept != "" {
		text += fmt.Sprintf("The store that was there is kept as %s\n", kept)
	} else if !db.named {
		text += "There was no store there. If you start the server with --db, restore with the same --db.\n"
	}
	return p.Print(struct {
		File  string         `json:"file"`
		Store string         `json:"store"`
		Kept  agora.Optional `json:"kept"`
	}{file, db.path, agora.Optional(kept)}, text+"\n"+backInTime+"\n\nNext: "+db.command("start"))
}
