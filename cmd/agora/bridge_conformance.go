package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge/agoraplugin/extensions"
	"github.com/agora/agora/pkg/agora"
)

func bridgeConformanceCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "conformance",
		Short:  "Judge the extension that stdin describes; the plugin's SDK runs this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			verdict := map[string]any{}
			if verdict["checks"], err = extensions.Conform(cmd.Context(), request); err != nil {
				verdict["refusal"] = err.Error()
			}
			_, err = os.Stdout.Write(agora.ObjectOf(verdict))
			return err
		},
	}
}
