package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/config"
)

func (p *program) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Create the home: agora.json and the admin token",
		Long:  "Create what is missing of the home, and overwrite nothing. The first agora start does the same.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var settings config.Settings
			home, err := p.Load(cmd, &settings)
			if err != nil {
				return err
			}
			if _, err := home.Init(settings.APIAuth); err != nil {
				return err
			}
			return p.Print(
				struct {
					Home     string `json:"home"`
					Settings string `json:"settings"`
				}{home.Dir, home.SettingsPath()},
				fmt.Sprintf("The home is ready, with its settings in %s\nNext: %s", home.SettingsPath(), invocation(home).Line("start")))
		},
	}
}
