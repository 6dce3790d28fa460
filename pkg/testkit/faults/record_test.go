//go:build unix

package faults

import (
	"fmt"
	"net/http"
	"path"
	"regexp"

	"github.com/agora/agora/pkg/agora"
)

// This file turns what the proxy passes on into history.

type request struct {
	method, path string
	header       http.Header
	body         []byte
	copy         bool
}

// answer has status 0 if none came.
type answer struct {
	status int
	header http.Header
	body   []byte
}

var writePath = regexp.MustCompile(`^/api/runtime-nodes/[^/]+/dispatches/([^/]+)/(renew|events|complete)$`)

// asWrite reads a worker's write to the dispatch id.
func (r request) asWrite() (id string, w write, ok bool) {
	match := writePath.FindStringSubmatch(r.path)
	var p agora.DispatchCompleteParams // has the fields of the other two that matter here
	if match == nil || agora.DecodeJSON(r.body, &p) != nil {
		return "", w, false
	}
	return match[1], write{Kind: match[2], Token: p.ClaimToken, Copy: r.copy, Events: p.Offset + int64(len(p.Events)), Status: p.Status}, true
}

// record enters an exchange, and returns the dispatches that it hands to a later attempt than the first.
func (h *history) record(r request, sent moment, a answer) (retried []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	decode := func(v any) bool {
		err := agora.DecodeJSON(a.body, v)
		if err != nil {
			h.surprises = append(h.surprises, fmt.Sprintf("%s got %q", r.path, a.body))
		}
		return err == nil
	}
	accepted := a.status/100 == 2
	var refusal agora.Error
	var created agora.Dispatch
	var claims agora.Claims

	switch id, w, isWrite := r.asWrite(); {
	case isWrite:
		if w.Sent, w.Accepted = sent, accepted; a.status >= 400 && decode(&refusal) {
			w.Refusal = refusal.Code
		}
		h.byID[id].Writes = append(h.byID[id].Writes, w)
	case accepted && path.Base(r.path) == "runtime-dispatches" && decode(&created):
		tr := h.byKey[string(created.IdempotencyKey)]
		tr.Acks = append(tr.Acks, created.ID)
	case accepted && path.Base(r.path) == "claim" && decode(&claims):
		for _, d := range claims.Dispatches {
			tr := h.byKey[string(d.IdempotencyKey)]
			if d.Attempt > 1 && tr.attemptOf(string(d.ClaimToken)) == 0 {
				retried = append(retried, d.ID)
			}
			h.byID[d.ID] = tr
			tr.Claims = append(tr.Claims, claim{At: now(), ID: d.ID, Attempt: d.Attempt, Token: string(d.ClaimToken)})
		}
	}
	return retried
}
