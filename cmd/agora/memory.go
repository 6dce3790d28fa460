package main

import (
	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

const memoryScopeNames = "task, agent_private, project_shared, decision or episodic"

func (p *program) memoryCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "memory",
		Short: "Keep notes that later runs can be given",
		Example: `  agora memory add --scope project_shared --owner human --visibility project --project-id shop 'Amounts are in cents'
  agora memory query --scope project_shared --project-id shop`,
	}, p.memoryAddCommand(), p.memoryQueryCommand(),
		recordCommand(p, "show ID", "Show an entry, and who wrote it", action.Memory),
		recordCommand(p, "delete ID", "Delete an entry", action.MemoryDelete))
}

func (p *program) memoryAddCommand() *cobra.Command {
	var params agora.MemoryAddParams
	var ttl int
	cmd := &cobra.Command{
		Use:               "add --scope SCOPE --owner REF --visibility WHO CONTENT...",
		Short:             "Store an entry",
		Long:              "Store an entry. With - for CONTENT, it is read from stdin.",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
			if params.Content, err = readText("note", args); err != nil {
				return err
			}
			params.TTLSeconds = ifGiven(cmd, "ttl-seconds", &ttl)
			return perform(p, cmd, store, action.MemoryAdd, params)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&params.Scope), "scope", "", "its `SCOPE`: "+memoryScopeNames)
	flags.StringVar((*string)(&params.Visibility), "visibility", "", "`WHO` can read it: private, task, project or shared")
	memoryKeyFlags(cmd, &params.MemoryKeys)
	flags.IntVar(&ttl, "ttl-seconds", 0, "forget it after `N` seconds (default never)")
	flags.StringVar((*string)(&params.Source.Kind), "source-kind", string(agora.SourceHuman), "the `KIND` of its source: human, agent, task, conversation, artifact or system")
	flags.StringVar((*string)(&params.Source.Ref), "source-ref", "", "a `REF` to its source")
	flags.StringSliceVar(&params.ArtifactIDs, "artifact", nil, "the `ID` of an artifact that supports it; repeatable")
	metadataFlag(cmd, &params.Metadata)
	completeFlag(cmd, "visibility", oneOf(agora.Visibilities()...))
	completeFlag(cmd, "source-kind", oneOf(agora.SourceKinds()...))
	completeFlag(cmd, "scope", oneOf(agora.MemoryScopes()...))
	return cmd
}

func (p *program) memoryQueryCommand() *cobra.Command {
	var in action.MemoriesInput
	cmd := &cobra.Command{
		Use:   "query --scope SCOPE",
		Short: "List the entries of some scopes, newest first",
		Long: `List the entries of some scopes, newest first: those that are shared, and those that are
filed under the task, the project, the agent or the owner that you give.`,
		Args: cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			res, err := action.Memories.Run(cmd.Context(), action.Env{Store: store}, in)
			return showArray(p, res, res.Data.Entries, res.Data.NextCursor, err)
		}),
	}
	cmd.Flags().StringSliceVar(&in.Scopes, "scope", nil, "look in this `SCOPE`: "+memoryScopeNames+"; repeatable")
	memoryKeyFlags(cmd, &in.MemoryKeys)
	pageFlags(cmd, &in.Limit, &in.Cursor)
	completeFlag(cmd, "scope", oneOf(agora.MemoryScopes()...))
	return cmd
}

func memoryKeyFlags(cmd *cobra.Command, keys *agora.MemoryKeys) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&keys.OwnerRef), "owner", "", "filed under this owner's `REF`, which is only a label")
	flags.StringVar((*string)(&keys.ProjectID), "project-id", "", "filed under this project's `ID`")
	flags.StringVar((*string)(&keys.TaskID), "task-id", "", "filed under this task's `ID`")
	flags.StringVar((*string)(&keys.AgentRef), "agent", "", "filed under this agent's `REF`; runs look for dsh:<node>:<agent>")
}
