// Package firstrun tells whoever starts a server how to make its first admin.
package firstrun

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/hub"
)

// Server may have no user yet.
type Server interface {
	HasUser(context.Context) (bool, error)
	SetupCode(context.Context) (string, error)
}

// Banner is what a server says when it is ready. PublicURL may be empty.
type Banner struct {
	URL, PublicURL, Text string
	Agora                cli.Invocation
}

// Announce prints the banner, and while the server has no user the link that makes one.
//
// Whoever reads the link can become the admin, so it goes only to a terminal or a
// pipe: stdout, or else stderr unless that is a JSON log.
func Announce(ctx context.Context, g *cli.Globals, server Server, b Banner) error {
	has, err := server.HasUser(ctx)
	if err != nil {
		return err
	}
	if has {
		return g.Announce(b.URL, b.Text)
	}
	withoutLink := func(why string) error {
		return g.Announce(b.URL, b.Text+"\nThe dashboard has no admin, and "+why+". Add one with:\n  "+b.Agora.Line("dashboard", "users", "add", "NAME")+"\n")
	}
	onStdout := watched(os.Stdout)
	if !onStdout && (g.JSONLogs || !watched(os.Stderr)) {
		return withoutLink("its set-up link is not written to a log")
	}
	code, err := server.SetupCode(ctx)
	if agora.Retryable(err) { // a server on a full disk must still serve reads
		return withoutLink("no set-up link could be stored")
	}
	if err != nil {
		return err
	}
	link := strings.TrimSuffix(cmp.Or(b.PublicURL, b.URL), "/") + dashboard.Path + "setup#" + code
	note := fmt.Sprintf("\nSet up the dashboard's first admin. This link works once, for %.0f minutes:\n  %s\n", hub.SetupLife.Minutes(), link)
	if onStdout {
		return g.Print(map[string]string{"url": b.URL, "setup_url": link}, b.Text+note)
	}
	fmt.Fprint(os.Stderr, note)
	return g.Announce(b.URL, b.Text)
}

// watched reports whether f is a terminal or a pipe, and not a file, a service manager's socket or the null device.
func watched(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0 || term.IsTerminal(int(f.Fd()))
}
