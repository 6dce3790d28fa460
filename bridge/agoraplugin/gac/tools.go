package gac

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/embedded"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *plugin) tools() (tools []bridge.Tool) {
	for _, tool := range action.GacTools() {
		tools = append(tools, bridge.Tool{
			Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema(), ChecksOwnInput: true,
			Run: func(ctx context.Context, call bridge.Call, arguments json.RawMessage) (bridge.Result, error) {
				return p.runTool(ctx, tool, call, arguments)
			},
		})
	}
	return tools
}

func (p *plugin) runTool(ctx context.Context, tool action.GacTool, call bridge.Call, arguments json.RawMessage) (bridge.Result, error) {
	var args map[string]any
	if agora.DecodeJSON(arguments, &args) != nil {
		return bridge.Result{}, errors.New("the arguments must be a JSON object")
	}
	env := p.env(call)
	env.Seat.Ask = func(ctx context.Context, consent agora.Consent) error { return p.ask(ctx, call.SessionID, consent) }
	reply, err := tool.Call(ctx, env, args)
	if err != nil {
		return bridge.Result{}, err
	}
	shown, _ := reply.Data.(action.GovernedOutline)
	if task := shown.Task; task.Due != nil && task.SessionID == call.SessionID && ctx.Err() == nil {
		p.notices.markTold(dueNotice(shown.Task))
	}
	return bridge.Result{Text: reply.Text, Value: reply}, nil
}

func (p *plugin) env(call bridge.Call) action.Env {
	job, isStep := p.guard.JobOf(call)
	return action.Env{
		Store: p.store, MaxWait: action.MaxWaitSeconds * time.Second, AnswerBytes: bridge.InlineBytes, ParentID: job.DispatchID,
		Seat: action.Seat{
			SessionID: call.SessionID, Merges: true, Child: isStep || call.ParentSessionID != "",
			Locate: func(context.Context, string) (agora.Checkout, error) {
				if call.Cwd == "" {
					return agora.Checkout{}, errors.New("this needs a session, whose folder is the project")
				}
				return agora.Checkout{NodeID: embedded.NodeID, Root: call.Cwd}, nil
			},
		},
	}
}
