package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) governAuditCommand() *cobra.Command {
	var filter agora.GovernAuditListParams
	var dir string
	cmd := &cobra.Command{
		Use:   "audit [TASK]",
		Short: "Print the audit trail of governed changes, oldest first",
		Long: `Print the audit trail of governed changes, oldest first. A task's trail starts
with its assessment and consent. With --json, print each event on a line.`,
		Example: `  agora govern audit add-sub
  agora govern audit --project . --json > events.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) (err error) {
			if len(args) == 1 {
				filter.TaskID = args[0]
			}
			if filter.Root, err = projectRoot(dir); err != nil {
				return err
			}
			empty := true
			for event, err := range action.GovernTrail(cmd.Context(), store, filter) {
				if err := show(p, action.Result[agora.GovernEvent]{Data: event, Text: action.GovernEventText(event)}, err); err != nil {
					return err
				}
				empty = false
			}
			if empty {
				fmt.Fprintln(os.Stderr, "No events found.")
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&dir, "project", "", "print only the events of the project in `DIR`")
	cmd.Flags().StringVar(&filter.OperationID, "operation", "", "print only the events of the operation with this `ID`")
	return cmd
}
