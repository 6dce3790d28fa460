package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge/agoraplugin/gac"
	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/textfile"
)

// orGacStore lets cmd use the store of DSH's gac flavor, for a user who names no
// server and runs none of their own.
func (p *program) orGacStore(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		homes := p.gacHomes()
		if len(homes) == 1 {
			return cmd.Flags().Set(homeFlag, homes[0].Dir)
		}
		var choices []string
		for _, home := range homes {
			choices = append(choices, "--"+homeFlag+" "+textfile.Quote(home.Dir))
		}
		if len(choices) > 1 {
			return cli.Usagef("several DSH profiles govern changes; choose one with %s", strings.Join(choices, " or "))
		}
		return nil
	}
	return cmd
}

func (p *program) gacHomes() []config.Home {
	opts, err := p.attachOptions()
	if err != nil || opts.ServerURL != "" || opts.Home.Chosen {
		return nil
	}
	if _, err := opts.Home.Running(); err == nil {
		return nil
	}
	dshHome, err := profile.Home()
	if err != nil {
		return nil
	}
	return gac.RunningHomes(dshHome)
}
