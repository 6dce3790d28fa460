package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
)

// permit answers a permission request. A decision covers one call, so an option
// that would be remembered is never chosen.
func (t *turn) permit(ctx context.Context, request gjson.Result) sdk.RequestPermissionOutcome {
	option := func(kind sdk.PermissionOptionKind) gjson.Result {
		return request.Get(`options.#(kind=="` + string(kind) + `").optionId`)
	}
	c, inquiry := t.openAsk(request.Get("toolCall"))
	if c == nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	chosen := option(sdk.PermissionOptionKindAllowOnce)
	refusal := errors.New("the agent offers no way to allow it only once")
	if chosen.Exists() {
		refusal = t.ask(ctx, inquiry)
	}
	if refusal != nil {
		chosen = option(sdk.PermissionOptionKindRejectOnce)
	}
	t.closeAsk(c, refusal, ctx.Err() != nil || t.asking.Err() != nil)
	if !chosen.Exists() || t.asking.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(chosen.Str))
}

// ask returns nil if the call is allowed. ctx ends if the agent withdraws its request.
func (t *turn) ask(ctx context.Context, inquiry agora.Inquiry) error {
	if inquiry.Size() > agora.MaxAskBytes {
		return fmt.Errorf("at more than %d MiB it is too large to show", agora.MaxAskBytes>>20)
	}
	asking, withdraw := context.WithCancel(t.asking)
	defer withdraw()
	defer context.AfterFunc(ctx, withdraw)()
	ask, err := t.sink.Ask(asking, inquiry)
	if err != nil || ask.Status == agora.AskAllowed {
		return err
	}
	why := string(ask.Status)
	if ask.DecidedBy != "" {
		why += " by " + ask.DecidedBy
	}
	if ask.Comment != "" {
		why += ": " + ask.Comment
	}
	return errors.New(why)
}

// openAsk returns no call outside the turn, when there is nobody to ask.
func (t *turn) openAsk(u gjson.Result) (*call, agora.Inquiry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.begun || t.over {
		return nil, agora.Inquiry{}
	}
	t.openAsks++
	c := t.calls.lookUp(u)
	t.announce(c)
	t.undecided = c.gaveUp("was left undecided")
	shown := &agora.ToolCall{Tool: c.tool(), CallID: c.id, Title: c.title, Input: c.arguments()}
	inquiry := agora.Inquiry{Call: shown}
	// A diff holds a whole file twice. If that is too much, the arguments are still exact.
	if full := c.described(); c.content.Exists() && inquiry.Size()-len(shown.Input)+len(full) <= agora.MaxAskBytes {
		shown.Input = full
	}
	return c, inquiry
}

func (t *turn) closeAsk(c *call, refusal error, withdrawn bool) {
	t.touch()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.openAsks--
	if withdrawn || t.over {
		return
	}
	if t.undecided = nil; refusal == nil {
		return
	}
	t.refusal = c.gaveUp(fmt.Sprintf("was refused (%s)", refusal))
	if t.calls.open[c.id] == c {
		c.status = "failed"
		t.finish(c, fmt.Sprintf("The call was refused (%s).", refusal))
	}
}

func (c *call) gaveUp(fate string) error {
	return fmt.Errorf("the agent stopped without an answer after its call %q %s", agora.Clip(cmp.Or(c.title, c.tool()), maxNameBytes), fate)
}
