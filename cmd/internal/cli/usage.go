package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/config"
)

// Parent returns a command that only holds others, and refuses a misspelt one.
func Parent(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(children...)
	return cmd
}

// Exactly accepts just the arguments that the command's usage line names.
func Exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// Require marks flags that must be given.
func Require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}

// checkNotEmpty refuses a flag that was given an empty value. That is usually an unset
// variable, and the default may reach further: every target, or another home.
func checkNotEmpty(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if isEmpty(flag.Value) && !mayBeEmpty(flag) {
			err = Usagef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func isEmpty(value pflag.Value) bool {
	if list, ok := value.(pflag.SliceValue); ok {
		return len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
	}
	return value.Type() == "string" && value.String() == ""
}

// mayBeEmpty is true of a server's setting, of free text, of the cursor before
// the first page, and of a flag that is only tolerated.
func mayBeEmpty(flag *pflag.Flag) bool {
	_, clearable := flag.Annotations[config.Clearable]
	placeholder, _ := pflag.UnquoteUsage(flag)
	return clearable || placeholder == "TEXT" || placeholder == "CURSOR" || flag.Hidden
}
