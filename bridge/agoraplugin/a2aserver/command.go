package a2aserver

import (
	"context"
	"errors"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/action"
)

const usage = `Usage:
/a2a status         where the server listens, and where its token, its store and its dashboard are
/a2a reset CONTEXT  make the conversation with this contextId start afresh`

func (p *plugin) command() bridge.Command {
	return bridge.Command{
		Name:        "a2a",
		Description: "Show the A2A server, or reset one of its conversations",
		Hint:        "status | reset CONTEXT",
		Run:         p.runCommand,
	}
}

func (p *plugin) runCommand(ctx context.Context, _ bridge.Call, input string) (string, error) {
	s := p.server.Load()
	// A caller's contextId may hold spaces and quotes, so the rest of the line is taken whole.
	verb, rest, _ := strings.Cut(input, " ")
	switch verb, rest = strings.ToLower(verb), strings.TrimSpace(rest); {
	case (verb == "" || verb == "status") && rest == "":
		return s.addressNote() + "\n" + s.tokenNote(p.settings.Get()) + "\n" + s.storeNote() + "\n" + s.dashboardNote(), nil
	case verb == "reset" && rest != "":
		reset, err := action.ContextReset.Run(ctx, action.Env{Store: s.app.As(s.token.Holder())}, action.ContextResetInput{ContextID: rest})
		return reset.Text, err
	case verb == "help":
		return usage, nil
	}
	return "", errors.New(usage)
}
