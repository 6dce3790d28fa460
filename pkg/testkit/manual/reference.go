package manual

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/testkit/check"
)

const referencePage = "docs/commands.md"

// checkReference compares the table below the program's heading with its commands.
func checkReference(t *testing.T, root *cobra.Command, update bool) {
	t.Helper()
	page := string(Read(t, referencePage).source)
	at := regexp.MustCompile(`(?m)^## ` + root.Name() + `\n\n((?:\|.*\n)*)`).FindStringSubmatchIndex(page)
	if at == nil {
		t.Fatalf("%s has no section for %s", referencePage, root.Name())
	}
	want := "| Command | Does | Flags |\n|---|---|---|\n" + referenceRows(root)
	if update {
		check.OK(t, os.WriteFile(path(t, referencePage), []byte(page[:at[2]]+want+page[at[3]:]), 0o600))
	} else if diff := cmp.Diff(want, page[at[2]:at[3]]); diff != "" {
		t.Errorf("%s is out of date; run go test -p 1 ./cmd/agora... -run ManualMatches -update (-code +manual):\n%s", referencePage, diff)
	}
}

func referenceRows(cmd *cobra.Command) string {
	var flags []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		value, _ := pflag.UnquoteUsage(flag)
		usage := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			usage = "-" + flag.Shorthand + ", " + usage
		}
		if !flag.Hidden {
			flags = append(flags, "`"+usage+"`")
		}
	})
	escape := strings.NewReplacer("|", `\|`, " [flags]", "").Replace
	rows := []string{fmt.Sprintf("| `%s` | %s | %s |\n", escape(cmd.UseLine()), escape(cmd.Short), escape(strings.Join(flags, " ")))}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && cmd.Name() != "completion" {
			rows = append(rows, referenceRows(sub))
		}
	}
	return strings.Join(rows, "")
}
