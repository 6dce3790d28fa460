package coord

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

const verifierField = "verifier_target_ref"

// withFullRefs returns p with a full ref wherever it has only an agent's name.
func withFullRefs(tx *hub.Tx, who agora.Principal, p agora.RunCreateParams) (_ agora.RunCreateParams, err error) {
	expand := func(field string, ref *string) {
		if err == nil && agora.IsAgentName(*ref) {
			*ref, err = resolve(tx, who, field, *ref)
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

// withRefsOf returns a retry with the first request's ref wherever it has that agent's name.
func withRefsOf(first, again agora.RunRequest) agora.RunRequest {
	expand := func(ref *string, full string) {
		if _, name, _ := agora.SplitTargetRef(full); *ref == name {
			*ref = full
		}
	}
	again.Candidates = slices.Clone(again.Candidates)
	for i := range min(len(first.Candidates), len(again.Candidates)) {
		expand(&again.Candidates[i].RuntimeTargetRef, first.Candidates[i].RuntimeTargetRef)
	}
	expand((*string)(&again.VerifierTargetRef), string(first.VerifierTargetRef))
	return again
}

// resolve returns the full ref of an agent that exists, or a refusal about field.
func resolve(tx *hub.Tx, who agora.Principal, field, ref string) (string, error) {
	target, _, err := tx.Hub.Target(tx, who, ref)
	if refusal, ok := errors.AsType[*agora.Error](err); ok && refusal.Field != "" {
		return "", &agora.Error{Code: refusal.Code, Field: field, Message: field + strings.TrimPrefix(refusal.Message, refusal.Field)}
	}
	return target.RuntimeTargetRef, err
}
