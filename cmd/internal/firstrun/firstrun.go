// Package firstrun tells whoever starts a server how to make its first admin.
package firstrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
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

// Announce prints the banner, and while the server has no user the link that makes
// one. The server is of use without that link, so only printing can fail.
//
// Whoever reads the link can become the admin, so it goes only to a terminal: stdout,
// or else stderr unless that is a JSON log. A pipe may be a container's log.
func Announce(ctx context.Context, g *cli.Globals, server Server, b Banner) error {
	data, onStdout := map[string]string{"url": b.URL}, cli.IsTerminal(os.Stdout)
	link, note := b.offer(ctx, server, onStdout || !g.JSONLogs && cli.IsTerminal(os.Stderr))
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

// offer says how to make the first admin, if there may be none.
func (b Banner) offer(ctx context.Context, server Server, mayLink bool) (link, note string) {
	byCommand := " one with:\n  " + b.Agora.Line("dashboard", "users", "add", "NAME") + "\n"
	var code string
	has, err := server.HasUser(ctx)
	if err == nil && !has && mayLink {
		code, err = server.SetupCode(ctx)
	}
	switch {
	case err != nil:
		cli.Logger().Warn("cannot make a set-up link", "error", err)
		return "", "\nNo set-up link could be made. If the dashboard has no admin, add" + byCommand
	case has:
		return "", ""
	case !mayLink:
		return "", "\nThe dashboard has no admin, and its set-up link is shown only on a terminal. Add" + byCommand
	}
	link = strings.TrimSuffix(cmp.Or(b.PublicURL, b.URL), "/") + dashboard.Path + "setup#" + code
	return link, fmt.Sprintf("\nSet up the dashboard's first admin. This link works once, for %.0f minutes:\n  %s\n", hub.SetupLife.Minutes(), link)
}
