package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
)

func governScope(ctx context.Context, env Env, in scopeInput) (res Result[any], err error) {
	if in.Override {
		return requestExemption(ctx, env, in)
	}
	var leases agora.LeaseList
	var unlisted error
	shown, err := in.inspect(ctx, env, func(text *sheet, s site) {
		leases, unlisted = env.Store.LeaseList(ctx, agora.LeaseListParams{NodeID: s.NodeID, Root: s.Root, Page: agora.Page{Limit: toolRows}})
		text.section("Paths in use", bullets(leases.Leases, leaseText))
	})
	return Result[any]{Data: shown.Data, Text: shown.Text, Next: shown.Next}, cmp.Or(err, unlisted)
}

func leaseText(l agora.Lease) string {
	holder := l.OperationID
	if l.TaskID != "" {
		holder = l.StepID + " of " + l.TaskID
	}
	return holder + ": " + agora.Some(l.Paths) + labelled("and the resources", l.Resources)
}

func requestExemption(ctx context.Context, env Env, in scopeInput) (res Result[any], err error) {
	wait, err := waitFor(env, in.WaitSeconds, 0)
	if err != nil {
		return res, err
	}
	s, err := in.governedSite(ctx, env)
	if err = cmp.Or(err, in.require(env)); err != nil {
		return res, err
	}
	if in.Path == "" {
		return res, agora.Invalidf("path", "is required: an exemption is for one write to one file")
	}
	path, err := scope.Resolve(s.Root, in.Path)
	if err != nil {
		return res, agora.Invalidf("path", "cannot be exempted: %v", err)
	}
	consent, err := in.exemption(ctx, env, s, path)
	if err == nil {
		consent, err = awaitConsent(ctx, env, consent, wait)
	}
	if err != nil {
		return res, err
	}
	var text sheet
	text.field("Exemption", cell(consent.ID))
	text.field("Path", cell(path))
	text.field("Status", cell(consent.Status))
	return result[any](consent, text.text(), exemptionAdvice(&consent)), nil
}

// exemption asks for one. But a call that waits is after the answer to the call
// before it, so it returns a refusal and does not ask again.
func (in scopeInput) exemption(ctx context.Context, env Env, s site, path string) (agora.Consent, error) {
	op, err := in.find(ctx, env, s)
	if err != nil {
		return agora.Consent{}, err
	}
	if op != nil && in.WaitSeconds > 0 {
		asked, err := env.Store.ConsentList(ctx, agora.ConsentListParams{OperationID: op.ID})
		if err != nil {
			return agora.Consent{}, err
		}
		i := slices.IndexFunc(asked.Consents, func(c agora.Consent) bool { return c.Kind == agora.ConsentExemption && slices.Contains(c.Paths, path) })
		if i >= 0 && asked.Consents[i].Status == agora.AskDenied {
			return asked.Consents[i], nil
		}
	}
	return env.Store.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: in.OperationID, MainAgent: s.mainAgent(env), Path: path, Reason: in.Reason})
}

func exemptionAdvice(c *agora.Consent) string {
	switch c.Status {
	case agora.AskOpen:
		return fmt.Sprintf("Do not write it yet. %s Then wait: repeat this call with wait_seconds %d.", linkAdvice(c), MaxWaitSeconds)
	case agora.AskAllowed:
		return userComment(c) + "You may write that file once. The attempt uses up the exemption, even if it fails."
	default:
		return "It was not granted. " + userComment(c) + "Leave the file alone, and ask the user what they want."
	}
}
