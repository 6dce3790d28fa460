// Command agora-manifest packs, signs and checks Agora extensions.
package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/action"
)

func main() {
	var failure error
	p := new(program)
	code := cli.Execute(p.rootCommand(), func(_ *cobra.Command, err error) string {
		failure = err
		return action.Sanitize(err.Error())
	})
	// Exit code 1 is a verdict, so a script never takes a missing file for one.
	_, problems := errors.AsType[manifest.Problems](failure)
	_, refused := errors.AsType[rejection](failure)
	if code == cli.ExitFailure && !problems && !refused {
		code = cli.ExitUsage
	}
	if refused && p.JSON && !p.printed {
		_ = cli.PrintJSON(map[string]string{"error": failure.Error()}) // the exit code says it too
	}
	os.Exit(code)
}

// rejection is a verdict against the input, other than [manifest.Problems].
type rejection struct{ error }

type program struct {
	cli.Globals
	printed bool
}

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "agora-manifest",
		Short: "Pack, sign and check Agora extensions",
		Long: `Pack, sign and check Agora extensions.
Exit code 0 means valid, 1 rejected, and 2 a mistake in the command or a file that cannot be used.`,
		Example: `  agora-manifest keygen --out acme
  agora-manifest init --publisher acme hello-1.0.0.tgz
  agora-manifest sign --key acme.key --package hello-1.0.0.tgz hello-1.0.0.manifest.json`,
	}
	p.Bind(root)
	root.AddCommand(p.keygenCommand(), p.initCommand(), p.packCommand(), p.signCommand(), p.verifyCommand(),
		p.inspectCommand(), p.conformanceCommand(), p.schemaCommand(), p.trustCommand())
	return root
}

// print is [cli.Globals.Print] for text that holds a publisher's words.
func (p *program) print(data any, text string) error {
	p.printed = true
	return p.Print(data, action.Sanitize(text))
}

// suggest spells a command of this program for pasting.
func suggest(args ...string) string {
	return cli.Invocation{Program: cli.ShortSelf("agora-manifest")}.Line(args...)
}
