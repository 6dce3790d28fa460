package manual

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// CheckProgram holds the manual to the program that newRoot builds. Each of its
// command lines in a shell block must parse, each that a sentence names must
// have real commands and flags, and its table in docs/commands.md must be
// current. With update, that table is rewritten.
func CheckProgram(t *testing.T, newRoot func() *cobra.Command, update bool) {
	t.Helper()
	checkReference(t, complete(newRoot()), update)
	name := newRoot().Name()
	for _, page := range Pages(t) {
		for _, statement := range page.Statements(t) {
			for _, words := range statement.Calls {
				if args, ok := Arguments(name, words); ok {
					if err := parse(complete(newRoot()), args); err != nil {
						t.Errorf("%s: %s: %v", page.Name, statement.Text, err)
					}
				}
			}
		}
		for _, span := range page.spans(page.tree) {
			if rest, ok := strings.CutPrefix(span, name+" "); ok {
				if err := CheckMention(newRoot(), rest); err != nil {
					t.Errorf("%s: %s: %v", page.Name, span, err)
				}
			}
		}
	}
}

// complete adds what cobra adds as a program starts.
func complete(root *cobra.Command) *cobra.Command {
	root.Version = "any"
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	return root
}

// Arguments returns what a command passes to the program, if it runs that
// program: by its name or path, with go run, or with sudo.
func Arguments(program string, words []string) (args []string, ok bool) {
	switch {
	case len(words) > 3 && words[0] == "sudo" && words[1] == "-u":
		words = words[3:]
	case len(words) > 1 && words[0] == "sudo":
		words = words[1:]
	case len(words) > 2 && words[0] == "go" && words[1] == "run":
		words = words[2:]
	}
	return words[1:], words[0] == program || strings.HasSuffix(words[0], "/"+program)
}

// parse does all that the program does with its arguments before a command runs.
func parse(root *cobra.Command, args []string) error {
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// CheckMention checks the commands and flags of a usage such as
// "merge list|show [--status S]", which may leave out arguments.
func CheckMention(root *cobra.Command, usage string) error {
	words := strings.FieldsFunc(usage, func(r rune) bool { return strings.ContainsRune(" \n[]()", r) })
	return checkWords(complete(root), words)
}

func checkWords(cmd *cobra.Command, words []string) error {
	if len(words) > 0 && cmd.HasSubCommands() && words[0][0] >= 'a' && words[0][0] <= 'z' {
		var errs []error
		for name := range strings.SplitSeq(strings.ReplaceAll(words[0], `\`, ""), "|") {
			i := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == name })
			if i < 0 {
				return fmt.Errorf("%s has no command %q", cmd.CommandPath(), name)
			}
			errs = append(errs, checkWords(cmd.Commands()[i], words[1:]))
		}
		return cmp.Or(errs...)
	}
	cmd.InitDefaultHelpFlag()
	for _, word := range words {
		word, _, _ = strings.Cut(word, "=")
		if name, ok := strings.CutPrefix(word, "--"); ok && name != "" && cmd.Flag(name) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), word)
		}
	}
	return nil
}
