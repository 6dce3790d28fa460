package agoraplugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// maxWait is all that may be asked for, since DSH puts no limit on this tool's calls.
const maxWait = action.MaxWaitSeconds * time.Second

func (p *plugin) tool() bridge.Tool {
	return bridge.Tool{
		Name: action.ToolName, Description: action.Description(), Schema: action.InputSchema(),
		ChecksOwnInput: true,
		// Several dispatches of one step then run side by side.
		Concurrent: true,
		Run:        p.runTool,
	}
}

func (p *plugin) runTool(ctx context.Context, call bridge.Call, arguments json.RawMessage) (bridge.Result, error) {
	var args map[string]any
	if agora.DecodeJSON(arguments, &args) != nil {
		return bridge.Result{}, errors.New(`the arguments must be a JSON object, such as {"action": "agents"}`)
	}
	env := p.env(call.SessionID, p.sessionRoute(call.SessionID, call.ParentSessionID))
	env.Surface, env.AnswerBytes, env.ParentID = action.Tool, bridge.InlineBytes, p.running.DispatchOf(call)
	reply, err := action.Call(ctx, env, args)
	if err != nil {
		return bridge.Result{}, errors.New(p.server.explain(err))
	}
	return bridge.Result{Text: reply.Text, Value: reply}, nil
}

// env returns what actions run with, for an actor, who may be unknown, whose chat origin finds.
func (p *plugin) env(actor string, origin chatRoute) action.Env {
	return action.Env{Store: p.store, MaxWait: maxWait, Cache: &p.cache, Metadata: origin.metadata, Origin: origin.of(cmp.Or(actor, p.config.DefaultCreator))}
}
