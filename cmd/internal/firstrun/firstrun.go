// Package firstrun tells whoever starts a server how to make its first admin.
package firstrun

import (
	"context"
	"fmt"
	"io/fs"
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

// Note returns the end of the banner of the server at url, which is empty if it has a user.
//
// Whoever reads the link can become the admin. So none is made for a program that
// asked for JSON, nor if stdout is a file or a service manager's socket, which are logs.
func Note(ctx context.Context, g *cli.Globals, server Server, url string, agora cli.Invocation) (string, error) {
	if has, err := server.HasUser(ctx); err != nil || has || g.JSON {
		return "", err
	}
	if out, err := os.Stdout.Stat(); err == nil && out.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0 {
		code, err := server.SetupCode(ctx)
		return fmt.Sprintf("\nSet up the dashboard's first admin. This link works once, for %.0f minutes:\n  %s\n",
			hub.SetupLife.Minutes(), strings.TrimSuffix(url, "/")+dashboard.Path+"setup#"+code), err
	}
	return "\nThe dashboard has no admin, and its set-up link is not written to a log. Add one with:\n  " +
		agora.Line("dashboard", "users", "add", "NAME") + "\n", nil
}
