package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

var errNoAsks = agora.Errorf(agora.ErrNotFound, "there is no such ask")

// AskOpen puts an attempt's inquiry to its caller or to a human.
func (c *Caller) AskOpen(_ context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	return agora.Ask{}, errNoAsks
}

// AskGet returns an ask.
func (c *Caller) AskGet(_ context.Context, p agora.IDParams) (agora.Ask, error) {
	return agora.Ask{}, errNoAsks
}

// AskList returns a page of asks.
func (c *Caller) AskList(_ context.Context, p agora.AskListParams) (agora.AskList, error) {
	return agora.AskList{}, nil
}

// AskDecide settles a tool permission.
func (c *Caller) AskDecide(_ context.Context, p agora.AskDecideParams) (agora.Ask, error) {
	return agora.Ask{}, errNoAsks
}

// DispatchReply sends a caller's words to work that is under way.
func (c *Caller) DispatchReply(_ context.Context, p agora.DispatchReplyParams) (agora.Replied, error) {
	return agora.Replied{}, errNoAsks
}
