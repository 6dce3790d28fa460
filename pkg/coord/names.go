package coord

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

const verifierField = "verifier_target_ref"

// withFullRefs returns p with a full ref wherever it has only an agent's name.
func withFullRefs(h *hub.Hub, q store.Querier, who agora.Principal, p agora.RunCreateParams) (_ agora.RunCreateParams, err error) {
	expand := func(field string, ref *string) {
		if err == nil && agora.IsAgentName(*ref) {
			*ref, err = resolve(h, q, who, field, *ref)
		}
	}
	p.Candidates = slices.Clone(p.Candidates)
	for i := range p.Candidates {
		expand(fmt.Sprintf("candidates.%d.runtime_target_ref", i), &p.Candidates[i].RuntimeTargetRef)
	}
	if expand(verifierField, (*string)(&p.VerifierTargetRef)); err != nil {
		return p, err
	}
	return p, p.Validate()
}

// resolve returns the full ref of an agent that exists, or a refusal about field.
func resolve(h *hub.Hub, q store.Querier, who agora.Principal, field, ref string) (string, error) {
	target, _, err := h.Target(q, who, ref)
	if refusal, ok := errors.AsType[*agora.Error](err); ok && refusal.Field != "" {
		return "", &agora.Error{Code: refusal.Code, Field: field, Message: field + strings.TrimPrefix(refusal.Message, refusal.Field)}
	}
	return target.RuntimeTargetRef, err
}
