package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin"
	"github.com/agora/agora/bridge/agoraplugin/a2aserver"
	"github.com/agora/agora/bridge/agoraplugin/gac"
	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
)

// flavor is one of the DSH plugins that this program serves. It is a flag's value.
type flavor struct {
	name    string
	declare func() *bridge.Plugin
	// replaces names the packages of the original plugin.
	replaces []string
	// formerID is the id of the original's row, if this one has another.
	formerID string
	// standalone says that it needs no central server.
	standalone bool
	// firstStep says what to do in DSH once it runs the plugin.
	firstStep string
}

// flavors starts with the default.
var flavors = []flavor{
	{
		name: "agora", declare: agoraplugin.New, replaces: []string{"dsh-agora-plugin", "dsh-agora"},
		firstStep: "type /agora health. It needs a server: `agora start` here, or serverUrl and tokens in the row",
	},
	{
		name: "a2a-server", declare: a2aserver.New, replaces: []string{"@artomyuan/dsh-a2a-server"}, standalone: true,
		firstStep: "type /a2a for the server's address and the place of its token",
	},
	{
		name: "gac", declare: gac.New, replaces: []string{"dsh-gac-runtime"}, formerID: "gac-runtime", standalone: true,
		firstStep: "type /gac init in a session whose folder is the project",
	},
}

func flavorNames() (names []string) {
	for _, f := range flavors {
		names = append(names, f.name)
	}
	return names
}

func (f *flavor) String() string { return f.name }
func (f *flavor) Type() string   { return "string" }

func (f *flavor) Set(name string) error {
	i := slices.Index(flavorNames(), name)
	if i < 0 {
		return fmt.Errorf("the flavors are %s", strings.Join(flavorNames(), ", "))
	}
	*f = flavors[i]
	return nil
}

func (f *flavor) plugin() profile.Plugin {
	return profile.Plugin{Plugin: f.declare(), Replaces: f.replaces, FormerID: f.formerID}
}

// args returns the arguments of a bridge command for this flavor.
func (f *flavor) args(command string, flags ...string) []string {
	args := append([]string{"bridge", command}, flags...)
	if f.name != flavors[0].name {
		args = append(args, "--flavor", f.name)
	}
	return args
}

// program returns this program as the server of the flavor. An empty home
// leaves the choice to DSH's environment.
func (f *flavor) program(home string) (profile.Program, error) {
	args := f.args("serve")
	if home != "" {
		args = append(args, "--"+homeFlag, home)
	}
	path, temporary, err := cli.Executable()
	return profile.Program{Program: bridge.Program{Path: path, Args: args}, Temporary: temporary}, err
}

const homeFlag = "home"

// pluginHome returns the full path of --home, or "" if none is given or the flavor uses none.
func pluginHome(cmd *cobra.Command, f *flavor) (string, error) {
	given := cmd.Flag(homeFlag).Value.String()
	if given == "" || f.standalone {
		return "", nil
	}
	home, err := config.FindHome(given)
	return home.Dir, err
}

// recordedHome returns the home that an earlier install gave the plugin, or "".
func recordedHome(target profile.Profile, plugin profile.Plugin) string {
	if state, err := target.Inspect(plugin); err == nil && state.Package != nil {
		args := state.Package.Program.Args
		if i := slices.Index(args, "--"+homeFlag); i >= 0 && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

func (p *program) bridgeCommand() *cobra.Command {
	f := new(flavors[0])
	cmd := cli.Parent(&cobra.Command{
		Use:   "bridge",
		Short: "Install Agora's plugin into DeepSeek Harness (DSH)",
		Long: `Install Agora's plugin into DeepSeek Harness (DSH). The plugin runs this program.

  --flavor agora        DSH is a node of an Agora server, and can send work to others
  --flavor a2a-server   DSH is an A2A server by itself
  --flavor gac          DSH governs changes to your projects by itself

DSH's home is $DSH_HOME, else ~/.dsh.`,
		Example: `  agora bridge install --profile web
  agora bridge install --profile web --flavor a2a-server`,
	}, p.bridgeInstallCommand(f), p.bridgeUninstallCommand(f), p.bridgeGenerateCommand(f), bridgeServeCommand(f), bridgeConformanceCommand())
	cmd.PersistentFlags().Var(f, "flavor", "`NAME` of the plugin: "+strings.Join(flavorNames(), ", "))
	completeFlag(cmd, "flavor", oneOf(flavorNames()...))
	return cmd
}

// digestFlag makes serve print what a package must match, which is how doctor asks.
const digestFlag = "digest"

func bridgeServeCommand(f *flavor) *cobra.Command {
	var digestOnly bool
	cmd := &cobra.Command{
		Use:    "serve",
		Short:  "Serve the plugin on stdin and stdout; DSH runs this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := pluginHome(cmd, f)
			if home != "" {
				err = os.Setenv(config.EnvHome, home) // where the plugin looks
			}
			if err != nil {
				return err
			}
			if !digestOnly {
				plugin := f.declare()
				gcfloor.Keep()
				return plugin.Serve(cmd.Context())
			}
			digest, err := f.declare().Digest()
			if err == nil {
				_, err = fmt.Println(digest)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&digestOnly, digestFlag, false, "print the digest of the package that this program serves, and exit")
	return cmd
}
