package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/agora/agora/manifest"
)

func (p *program) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a manifest",
		Example: "  agora-manifest schema > manifest.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := json.MarshalIndent(manifest.Schema(), "", "  ")
			if err != nil {
				return err
			}
			return p.Print(json.RawMessage(text), string(text))
		},
	}
}
