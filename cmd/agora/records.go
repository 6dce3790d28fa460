package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// recordCommand runs an action on the record that its argument names.
func recordCommand[Out any](p *program, use, short string, a *action.Action[agora.IDParams, Out]) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cli.Exactly(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			return perform(p, cmd, store, a, agora.IDParams{ID: args[0]})
		}),
	}
}

// showArray is [show] for a page whose JSON is a bare array, as in dsh-agora. The
// way to the next page then goes to stderr.
func showArray[Page, Item any](p *program, res action.Result[Page], items []Item, next agora.Optional, err error) error {
	if err != nil {
		return err
	}
	if p.JSON && next != "" {
		fmt.Fprintln(os.Stderr, res.Next)
	}
	return p.Print(items, res.Text)
}

// metadataFlag adds --metadata-json.
func metadataFlag(cmd *cobra.Command, metadata *agora.Object) {
	cmd.Flags().Func("metadata-json", "keep this JSON `OBJECT` with it", func(text string) error {
		if agora.DecodeJSON([]byte(text), metadata) != nil {
			return errors.New("it must be a JSON object")
		}
		return nil
	})
}
