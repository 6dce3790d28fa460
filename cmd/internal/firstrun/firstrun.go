// Package firstrun tells whoever starts a server how to make its first admin.
package firstrun

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/server"
)

// Server may have no user yet.
type Server interface {
	HasUser(context.Context) (bool, error)
	SetupCode(context.Context) (string, error)
}

// Banner is what a server says when it is ready.
type Banner struct {
	URL, Text string
	Settings  config.Server
	Agora     cli.Invocation
}

// Announce prints the banner, and while the server has no user the link that makes
// one. The server is of use without that link, so only printing can fail.
//
// Whoever reads the link can become the admin, so it goes to stdout if that
// may have it, or else to stderr if that may and is not a JSON log.
func Announce(ctx context.Context, g *cli.Globals, store Server, b Banner) error {
	data, onStdout := map[string]string{"url": b.URL}, b.mayLinkOn(os.Stdout)
	link, note := b.offer(ctx, store, onStdout || !g.JSONLogs && b.mayLinkOn(os.Stderr))
	switch {
	case link == "":
	case onStdout:
		data["setup_url"] = link
	default:
		fmt.Fprint(os.Stderr, note)
		note = ""
	}
	return g.Print(data, b.Text+note)
}

// mayLinkOn reports whether f is a terminal, or a pipe from a server that only this
// machine reaches. Any other pipe may be a container's log, which is read elsewhere.
func (b Banner) mayLinkOn(f *os.File) bool {
	info, err := f.Stat()
	piped := err == nil && info.Mode()&fs.ModeNamedPipe != 0
	return cli.IsTerminal(f) || piped && !server.IsExposed(b.Settings)
}

// offer says how to make the first admin, if there may be none.
func (b Banner) offer(ctx context.Context, store Server, mayLink bool) (link, note string) {
	byCommand := " one with:\n  " + b.Agora.Line("dashboard", "users", "add", "NAME") + "\n"
	var code string
	has, err := store.HasUser(ctx)
	if err == nil && !has && mayLink {
		code, err = store.SetupCode(ctx)
	}
	switch {
	case err != nil:
		cli.Logger().Warn("cannot make a set-up link", "error", err)
		return "", "\nNo set-up link could be made. If the dashboard has no admin, add" + byCommand
	case has:
		return "", ""
	case !mayLink:
		return "", "\nThe dashboard has no admin, and its set-up link is not written to a log. Add" + byCommand
	}
	link = strings.TrimSuffix(cmp.Or(b.Settings.PublicURL, b.URL), "/") + dashboard.Path + "setup#" + code
	return link, fmt.Sprintf("\nSet up the dashboard's first admin. This link works once, for %.0f minutes:\n  %s\n", hub.SetupLife.Minutes(), link)
}
