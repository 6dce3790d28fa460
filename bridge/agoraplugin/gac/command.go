package gac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/project/scaffold"
	"github.com/agora/agora/pkg/textfile"
)

const usage = `usage:
/gac status [TASK]  this project and its newest tasks, or one task
/gac init [RUNNER]  opt this project in, or complete its project file
/gac dashboard      where consent is given and merges are approved, and how to sign in
/gac audit          this project's newest audit events
/gac merge          try this project's approved merges again`

const (
	shownTasks  = 10
	shownEvents = 50
)

func (p *plugin) command() bridge.Command {
	return bridge.Command{
		Name: "gac", Description: "Show or set up governed changes in this project", Hint: "status [TASK] | init | dashboard | audit | merge",
		Run: func(ctx context.Context, call bridge.Call, input string) (string, error) {
			text, err := p.runCommand(ctx, call, input)
			return action.Sanitize(text), err
		},
	}
}

// runCommand decides nothing, since the model's shell can run a command through DSH's web API.
func (p *plugin) runCommand(ctx context.Context, call bridge.Call, input string) (string, error) {
	root, err := filepath.EvalSymlinks(cmp.Or(call.Cwd, p.host.Cwd))
	if err != nil {
		return "", err
	}
	verb, rest, _ := strings.Cut(input, " ")
	switch verb, rest = cmp.Or(strings.ToLower(verb), "status"), strings.TrimSpace(rest); {
	case verb == "status" && rest != "":
		shown, err := action.GovernedStatus.Run(ctx, action.Env{Store: p.store, Seat: action.Seat{Merges: true}}, action.GovernedRef{TaskID: rest})
		return shown.Text, err
	case verb == "init":
		done, err := scaffold.Init(ctx, root, rest)
		return strings.Join(append([]string{done.Summary()}, done.Warnings...), "\nWarning: "), err
	case rest != "":
	case verb == "status":
		return p.status(ctx, root)
	case verb == "dashboard":
		return p.dashboardNote(ctx)
	case verb == "audit":
		return p.audit(ctx, root)
	case verb == "merge":
		return p.mergeAgain(ctx, root)
	case verb == "help":
		return usage, nil
	}
	return "", errors.New(usage)
}

func (s *server) status(ctx context.Context, root string) (string, error) {
	var text strings.Builder
	switch loaded, err := project.Load(root); {
	case errors.Is(err, fs.ErrNotExist):
		return root + " is not governed. To opt in, type /gac init", nil
	case err != nil:
		fmt.Fprintf(&text, "Writes are blocked: %v\n", err)
	default:
		fmt.Fprintf(&text, "%s is governed.\n", root)
		if err := loaded.CheckReady(); err != nil {
			fmt.Fprintf(&text, "Tasks cannot start: %v\n", err)
		}
	}
	overview, err := action.GovernOverview(ctx, s.store, agora.GovernedListParams{Root: root, Page: agora.Page{Limit: shownTasks}})
	if err != nil {
		return "", err
	}
	text.WriteString("\n" + strings.TrimSuffix(strings.TrimSpace(overview.Text), overview.Next) + "\n\n")
	note, err := s.dashboardNote(ctx)
	return text.String() + note, err
}

// dashboardNote gives no first-run link, with which the model could become the admin.
func (s *server) dashboardNote(ctx context.Context) (string, error) {
	note := "The dashboard is at " + s.dashboardURL()
	hasUser, err := s.app.HasUser(ctx)
	if !hasUser {
		note += "\nMerges need an admin there. To become the first, run this in a terminal: " + s.app.AddUserCommand()
	}
	return note, err
}

func (s *server) audit(ctx context.Context, root string) (string, error) {
	var newest []string
	for event, err := range action.GovernTrail(ctx, s.store, agora.GovernAuditListParams{Root: root}) {
		if err != nil {
			return "", err
		}
		newest = append(newest[max(0, len(newest)+1-shownEvents):], action.GovernEventText(event))
	}
	return strings.Join(append(newest, "For the whole trail, run: agora govern audit --home "+textfile.Quote(s.home.Dir)), "\n"), nil
}
