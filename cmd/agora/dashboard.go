package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/server"
	"github.com/agora/agora/pkg/store"
)

func (p *program) dashboardCommand() *cobra.Command {
	users := cli.Parent(&cobra.Command{
		Use:   "users",
		Short: "Manage the people who can sign in",
		Long: `Manage the people who can sign in. These commands open the store's database, so run
them on its machine; the server may go on running. No token can stand in for that.

Once there is an admin, each asks for an admin's password. Without a terminal they
read stdin, one password to a line: the admin's, then the new one.`,
		Example: `  agora dashboard users add me
  agora dashboard users add colleague --role member --admin me`,
	}, p.userAddCommand(), p.userListCommand(), p.userPasswdCommand(), p.userRemoveCommand())
	return cli.Parent(&cobra.Command{Use: "dashboard", Short: "Manage the dashboard, where people approve tool calls"}, users)
}

func (p *program) userAddCommand() *cobra.Command {
	var role string
	cmd := &cobra.Command{Use: "add NAME", Short: "Add a user"}
	cmd.Flags().StringVar(&role, "role", "", "`ROLE`: admin or member (default admin for the first user, then member)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		return agora.CheckRole("--role", cmp.Or(agora.Role(role), agora.RoleMember))
	}
	return p.onUsers(cmd, needsNameAndPassword, func(ctx context.Context, users hub.Users, by, login agora.Login) (any, string, error) {
		u, err := users.Add(ctx, by, login, agora.Role(role))
		return u, fmt.Sprintf("Added the %s %s, who can now sign in at the server's /dashboard/.", u.Role, u.Username), err
	})
}

func (p *program) userListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the users"}
	return p.onUsers(cmd, needsNothing, func(ctx context.Context, users hub.Users, by, _ agora.Login) (any, string, error) {
		all, err := users.List(ctx, by)
		lines := make([]string, len(all))
		for i, u := range all {
			lines[i] = fmt.Sprintf("%-6s  %s", u.Role, u.Username)
		}
		return map[string]any{"users": all}, cmp.Or(strings.Join(lines, "\n"), "There are no users; `agora dashboard users add NAME` makes the first."), err
	})
}

func (p *program) userPasswdCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "passwd NAME", Short: "Set a user's password, and end the user's sessions"}
	return p.onUsers(cmd, needsNameAndPassword, func(ctx context.Context, users hub.Users, by, login agora.Login) (any, string, error) {
		u, err := users.SetPassword(ctx, by, login)
		return u, fmt.Sprintf("Changed the password of %s, who is now signed out everywhere.", u.Username), err
	})
}

func (p *program) userRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a user, and end the user's sessions"}
	return p.onUsers(cmd, needsName, func(ctx context.Context, users hub.Users, by, login agora.Login) (any, string, error) {
		u, err := users.Remove(ctx, by, login.Username)
		return u, fmt.Sprintf("Removed %s.", u.Username), err
	})
}

// userInput is what a command needs to know of the user that it is about.
type userInput int

const (
	needsNothing userInput = iota
	needsName
	needsNameAndPassword
)

// userOperation acts with an admin's login, and returns its result for programs and for people.
type userOperation func(ctx context.Context, users hub.Users, by, login agora.Login) (data any, text string, err error)

// onUsers has cmd gather the input and the passwords of an operation, and run it.
func (p *program) onUsers(cmd *cobra.Command, needs userInput, operation userOperation) *cobra.Command {
	var settings config.Settings
	var by, login agora.Login
	flags := cmd.Flags()
	flags.StringVar(&settings.DB, "db", "", "`PATH` or postgres:// URL of the store (default the running server's, else $AGORA_DB, agora.json's, or store.db in the home)")
	flags.StringVar(&by.Username, "admin", "", "`NAME` of the admin whose password you will give (default the only one)")
	if needs >= needsName {
		flags.StringVar(&login.Username, "username", "", "`NAME`, as dsh-agora takes it")
	}
	flags.String("password", "", "")
	_ = flags.MarkHidden("password") // fails only for a flag that does not exist

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("password") {
			return errors.New("--password would show the password to other programs and leave it in the shell's history; leave it out to be asked, or pipe the password to stdin")
		}
		if needs == needsNothing || login.Username != "" {
			return cli.Exactly(0)(cmd, args)
		}
		return cli.Exactly(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if needs >= needsName {
			login.Username = cmp.Or(append(args, login.Username)...)
			if err := agora.CheckName("NAME", login.Username); err != nil {
				return err
			}
		}
		ctx, _ := cli.Shutdown(cmd.Context())
		withUsers, err := p.findUsers(ctx, cmd, &settings)
		if err != nil {
			return err
		}
		// The store is closed again while a person types, so that it can be restored meanwhile.
		var admins []string
		if err := withUsers(func(users hub.Users) (err error) { admins, err = users.Admins(ctx); return err }); err != nil {
			return err
		}
		passwords := newPasswordSource()
		if by, err = askAdmin(ctx, passwords, admins, by.Username); err == nil && needs == needsNameAndPassword {
			login.Password, err = passwords.askNew(ctx, login.Username)
		}
		if err != nil {
			return cli.Stopped(ctx, err)
		}
		return withUsers(func(users hub.Users) error {
			data, text, err := operation(ctx, users, by, login)
			if err != nil {
				return errors.New(err.Error()) // without its code, which would earn advice about tokens
			}
			return p.Print(data, text)
		})
	}
	return cmd
}

// findUsers returns a function that opens the store's users for one call.
func (p *program) findUsers(ctx context.Context, cmd *cobra.Command, settings *config.Settings) (func(func(hub.Users) error) error, error) {
	db, err := p.findStoreFile(cmd, settings)
	if err != nil {
		return nil, err
	}
	if config.IsPostgres(db.path) {
		// A running server does not say where its PostgreSQL database is.
		if db.path = settings.DB; !config.IsPostgres(db.path) {
			return nil, errors.New("the server's store is in PostgreSQL; give its URL in AGORA_DB")
		}
	}
	return func(f func(hub.Users) error) error {
		err := server.WithUsers(ctx, db.path, f)
		if errors.Is(err, store.ErrNoStore) {
			return fmt.Errorf("%w\nStart the server first, which creates its store; or name its home with --home, or its store with --db", err)
		}
		return err
	}, nil
}

// askAdmin returns the login of one of admins, or none if there are none.
func askAdmin(ctx context.Context, passwords passwordSource, admins []string, name string) (by agora.Login, err error) {
	switch {
	case len(admins) == 0:
		return by, nil
	case name == "" && len(admins) == 1:
		name = admins[0]
	case !slices.Contains(admins, name):
		return by, cli.Usagef("--admin must name the admin whose password you will give: %s", strings.Join(admins, ", "))
	}
	password, err := passwords.ask(ctx, "password of the admin "+name)
	return agora.Login{Username: name, Password: password}, err
}
