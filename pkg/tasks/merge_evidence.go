package tasks

import (
	"errors"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/records"
	"github.com/agora/agora/pkg/store"
)

const (
	artifactsField = "validation_artifact_ids"
	validateAgain  = "validate this head, and store the result with `agora artifacts put --kind validation`"
)

// pinArtifacts hashes a request's artifacts, and refuses any that cannot vouch for its head.
func pinArtifacts(q store.Querier, who agora.Principal, p agora.MergeRequest) (pins []agora.PinnedArtifact, err error) {
	for _, id := range p.ValidationArtifactIDs {
		a, err := records.Artifact(q, who, id)
		if err != nil {
			return nil, err
		}
		if a.Kind != agora.ValidationKind {
			return nil, agora.Invalidf(artifactsField, "has %s, whose kind is %q; %s", id, a.Kind, validateAgain)
		}
		if key := otherRevision(a.Metadata, p.HeadRevision); key != "" {
			return nil, agora.Invalidf(artifactsField, "has %s, whose metadata.%s is not the head %s; %s", id, key, p.HeadRevision, validateAgain)
		}
		pins = append(pins, agora.PinnedArtifact{ID: a.ID, SHA256: a.SHA256})
	}
	return pins, nil
}

// otherRevision returns the key under which metadata names a revision that is
// neither head nor a short form of it, or "".
func otherRevision(metadata agora.Object, head string) string {
	const shortestID = 7
	var members map[string]any
	_ = agora.DecodeJSON(metadata, &members) // fails only if there is none
	for _, key := range []string{"revision", "head_revision", "commit"} {
		named, _ := members[key].(string)
		if members[key] != nil && (len(named) < shortestID || !strings.HasPrefix(head, strings.ToLower(named))) {
			return key
		}
	}
	return ""
}

var (
	selectValidation = store.SQL(`SELECT head_revision FROM validations WHERE artifact_id = ?`)
	insertValidation = store.SQL(`INSERT INTO validations (artifact_id, head_revision) VALUES (?, ?) ON CONFLICT DO NOTHING`)
)

// bindArtifacts ties each artifact to head for good.
func bindArtifacts(tx *hub.Tx, pins []agora.PinnedArtifact, head string) error {
	for _, pin := range pins {
		bound := head
		if err := tx.Query(selectValidation, store.Into(&bound), pin.ID); err != nil {
			return err
		}
		if bound != head {
			return agora.Errorf(agora.ErrConflict, "artifact %s validates %s, not the head %s; %s", pin.ID, bound, head, validateAgain)
		}
	}
	for _, pin := range pins {
		tx.Exec(insertValidation, pin.ID, head)
	}
	return nil
}

// checkPins hashes a proposal's artifacts again.
func checkPins(q store.Querier, m agora.Merge) error {
	for _, pin := range m.ValidationArtifacts {
		switch a, err := records.Artifact(q, agora.Admin(), pin.ID); {
		case errors.Is(err, agora.ErrNotFound):
			return agora.Errorf(agora.ErrConflict, "validation artifact %s has been deleted; %s, then propose again", pin.ID, validateAgain)
		case err != nil:
			return err
		case a.SHA256 != pin.SHA256:
			return agora.Errorf(agora.ErrConflict, "validation artifact %s has changed since it was proposed; %s, then propose again", pin.ID, validateAgain)
		}
	}
	return nil
}
