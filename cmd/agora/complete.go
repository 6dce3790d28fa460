package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// completionTimeout keeps a slow server from freezing the shell.
const completionTimeout = 2 * time.Second

// choices asks the server what a word could be. Each is a value, or a value, a
// tab and its description.
type choices func(ctx context.Context, store connection, typed string) ([]cobra.Completion, error)

// choice makes a value and its description safe for a shell's menu.
func choice(value, description string) cobra.Completion {
	return cobra.CompletionWithDesc(action.OneLine(value), agora.Clip(action.OneLine(description), 60))
}

// complete offers the choices that start with what is typed, and none if the
// server cannot be asked.
func (p *program) complete(ask choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var all []cobra.Completion
		store, err := p.connect()
		if err == nil {
			all, err = ask(ctx, store, typed)
		}
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		all = slices.DeleteFunc(all, func(c string) bool { return !strings.HasPrefix(c, typed) })
		return all, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func oneOf[S ~string](values ...S) cobra.CompletionFunc {
	words := make([]cobra.Completion, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func targetChoices(ctx context.Context, store connection, _ string) (all []cobra.Completion, err error) {
	agents, err := action.Agents.Run(ctx, action.Env{Store: store}, action.ReadOn{})
	for _, t := range agents.Data {
		all = append(all, choice(t.RuntimeTargetRef, string(t.Presence)))
	}
	return all, err
}

func workspaceChoices(ctx context.Context, store connection, _ string) (all []cobra.Completion, err error) {
	agents, err := action.Agents.Run(ctx, action.Env{Store: store}, action.ReadOn{})
	for _, t := range agents.Data {
		for _, name := range t.Workspaces {
			all = append(all, action.OneLine(name))
		}
	}
	return agora.SortedSet(all), err
}

func nodeChoices(ctx context.Context, store connection, _ string) (all []cobra.Completion, err error) {
	nodes, err := action.Nodes.Run(ctx, action.Env{Store: store}, action.ReadOn{})
	for _, n := range nodes.Data {
		all = append(all, choice(n.NodeID, string(n.Presence)))
	}
	return all, err
}

// dispatchChoices offers the newest dispatches in each state; "" is any state.
func dispatchChoices(states ...agora.Status) choices {
	return func(ctx context.Context, store connection, typed string) (all []cobra.Completion, err error) {
		for _, state := range states {
			page, err := store.DispatchList(ctx, agora.DispatchListParams{
				Status: state, IDPrefix: typed, Brief: true, Page: agora.Page{Limit: action.DefaultLimit},
			})
			if err != nil {
				return nil, err
			}
			for _, d := range page.Dispatches {
				id := action.ShortID(d.ID)
				if strings.HasPrefix(typed, agora.DispatchIDPrefix) {
					id = d.ID
				}
				all = append(all, choice(id, string(d.Status)+": "+d.Prompt))
			}
		}
		return all, nil
	}
}
