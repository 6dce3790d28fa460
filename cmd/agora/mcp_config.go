package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/config"
)

// mcpConfigPatience is how long the server may take over the token.
const mcpConfigPatience = 30 * time.Second

// mcpSettings is what agora mcp config prints.
type mcpSettings struct {
	File      string `json:"file"`
	Principal string `json:"principal"`
	Snippet   string `json:"snippet"`
	// Secret says that the snippet holds a token.
	Secret bool `json:"secret"`
}

func (p *program) mcpConfigCommand() *cobra.Command {
	clients := mcp.Clients()
	var names []string
	for _, c := range clients {
		names = append(names, c.Name)
	}
	choices := strings.Join(names, ", ")
	var overHTTP bool
	cmd := &cobra.Command{
		Use:   "config CLIENT",
		Short: "Print the settings that connect an MCP client",
		Long: `Print the settings that connect an MCP client. CLIENT is one of:
` + choices + `.

Each client gets a token of its own, and sees only its own work. The token is
kept in the home, so running this again prints the same settings.`,
		Example: `  agora mcp config cursor
  agora mcp config codex
  agora mcp config vscode --http`,
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(names, args[0]) {
				return fmt.Errorf("name one client of: %s", choices)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			client := clients[slices.Index(names, args[0])]
			if overHTTP && client.StdioOnly {
				return cli.Usagef("the settings of %s cannot name a URL; leave out --http", client.Name)
			}
			settings, err := p.mcpSettings(cmd.Context(), client, overHTTP)
			if err != nil {
				return err
			}
			if !p.JSON {
				fmt.Fprintf(os.Stderr, "Add this to %s.\nIts work will belong to %s.\n", settings.File, action.OneLine(settings.Principal))
				if settings.Secret {
					fmt.Fprintln(os.Stderr, "It holds a token, so keep it out of version control.")
				}
			}
			return p.Print(settings, settings.Snippet)
		},
	}
	cmd.Flags().BoolVar(&overHTTP, "http", false, "connect to the server's /mcp instead of running agora mcp")
	return cmd
}

func (p *program) mcpSettings(ctx context.Context, client mcp.Client, overHTTP bool) (mcpSettings, error) {
	opts, err := p.attachOptions()
	if err != nil {
		return mcpSettings{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, mcpConfigPatience)
	defer cancel()
	opts.AsClient = mcpClientNamed(client.Name)
	grant, err := attach.GrantClient(ctx, opts)
	if errors.Is(err, config.ErrNotRunning) && !overHTTP && opts.Token == "" {
		// The first call will issue the token.
		grant, err = attach.Grant{Principal: agora.ClientName(opts.AsClient), InHome: true}, nil
	}
	if err != nil {
		return mcpSettings{}, err
	}
	var link mcp.Link
	if overHTTP {
		link, err = httpLink(ctx, grant)
	} else {
		link, err = stdioLink(client, grant, opts)
	}
	return mcpSettings{File: client.File, Principal: grant.Principal, Snippet: client.Snippet(link), Secret: overHTTP || !grant.InHome}, err
}

// stdioLink spells out every path, because a desktop program has neither the
// shell's variables nor its folder.
func stdioLink(client mcp.Client, grant attach.Grant, opts attach.Options) (mcp.Link, error) {
	self := cli.Self(programName)
	link := mcp.Link{Command: self[0], Args: slices.Concat(self[1:], []string{"mcp"})}
	if grant.InHome {
		link.Args = append(link.Args, "--client", client.Name, "--home", opts.Home.Dir)
		return link, nil
	}
	link.Env = map[string]string{config.EnvServerURL: grant.URL, config.EnvAPIToken: grant.Token}
	var err error
	if opts.CACert != "" {
		link.Env[config.EnvCACert], err = filepath.Abs(opts.CACert)
	}
	return link, err
}

// httpLink first asks whether the server has the endpoint, since agora-store has not.
func httpLink(ctx context.Context, grant attach.Grant) (mcp.Link, error) {
	link := mcp.Link{URL: grant.URL + app.MCPPath, Headers: map[string]string{"Authorization": "Bearer " + grant.Token}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link.URL, nil)
	if err != nil {
		return link, err
	}
	res, err := grant.Transport.RoundTrip(req)
	if err != nil {
		return link, fmt.Errorf("reach %s: %w", link.URL, err)
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusNotFound {
		return link, fmt.Errorf("%s does not serve MCP over HTTP; leave out --http", grant.URL)
	}
	return link, nil
}
