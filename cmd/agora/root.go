package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

const programName = "agora"

// program holds the flags that all commands share.
type program struct {
	cli.Globals
	caCert string
}

func rootCommand() *cobra.Command {
	p := new(program)
	root := &cobra.Command{
		Use:   programName,
		Short: "Hand work to coding agents, watch it live, and never lose the result",
		Long: `Agora hands work to coding agents, shows it live, and never loses the result.

Commands talk to the server that is running for the home. To use another, set
AGORA_SERVER_URL and AGORA_API_TOKEN.`,
		Example: `  agora start --agent 'claude=exec:claude -p'
  agora run "Summarise this repository"`,
	}
	p.Bind(root)
	root.PersistentFlags().StringVar(&p.caCert, "ca-cert", "", "also trust the certificates in this PEM `FILE` (default $AGORA_CA_CERT)")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Serve", p.initCommand(), p.startCommand(), p.nodeCommand(), p.a2aCommand(), p.mcpCommand())
	group("Send work", p.runCommand(), p.followCommand(), p.replyCommand(), p.cancelCommand(), p.retryCommand(), p.contextResetCommand(), p.dispatchesCommand(), p.coordinationCommand(), p.agentsCommand())
	group("Keep records", p.artifactsCommand(), p.memoryCommand(), p.mergeCommand())
	group("Tasks", p.taskCommands()...)
	group("Governed changes", p.governCommand())
	group("Manage", p.nodesCommand(), p.tokensCommand(), p.nodeCredentialsCommand(), p.dashboardCommand(), p.deliveriesCommand(), p.auditCommand(), p.doctorCommand())
	group("DeepSeek Harness", p.bridgeCommand())
	group("Look after the data", p.backupCommand(), p.restoreCommand(), p.pruneCommand())
	return root
}

// invocation spells the commands that messages suggest.
func invocation(home config.Home) cli.Invocation {
	return cli.Invocation{Program: cli.ShortSelf(programName), Home: home}
}

// attachOptions says how a client command finds its server.
func (p *program) attachOptions() (attach.Options, error) {
	home, err := p.Home()
	opts := attach.FromEnv(home)
	opts.StartCommand = invocation(home).Line("start")
	if p.caCert != "" {
		opts.CACert = p.caCert
	}
	return opts, err
}

// connection is a client command's way to its server.
type connection struct {
	*client.Client
	self cli.Invocation
}

func (p *program) connect() (connection, error) {
	opts, err := p.attachOptions()
	if err != nil {
		return connection{}, err
	}
	store, err := attach.Client(opts)
	return connection{Client: store, self: invocation(opts.Home)}, err
}

// connected adapts a client command to cobra.
func (p *program) connected(run func(cmd *cobra.Command, store connection, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := p.connect()
		if err != nil {
			return err
		}
		return run(cmd, store, args)
	}
}

// perform runs an action and prints its result.
func perform[In, Out any](p *program, cmd *cobra.Command, store connection, a *action.Action[In, Out], in In) error {
	res, err := a.Run(cmd.Context(), action.Env{Store: store}, in)
	return show(p, res, err)
}

// show prints a result, unless there is an error.
func show[T any](p *program, res action.Result[T], err error) error {
	if err != nil {
		return err
	}
	return p.Print(res.Data, res.Text)
}

// pageFlags adds the flags of a list that comes in pages.
func pageFlags(cmd *cobra.Command, limit *int, cursor *string) {
	cmd.Flags().IntVar(limit, "limit", action.DefaultLimit, "list at most `N`")
	cmd.Flags().StringVar(cursor, "cursor", "", "go on from the `CURSOR` that the page before gave")
}
