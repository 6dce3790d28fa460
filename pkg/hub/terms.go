package hub

import "github.com/agora/agora/pkg/agora"

// terms is the part of a request that most leave empty, stored as one value.
type terms struct {
	Priority     int          `json:"priority,omitzero"`
	QueueSeconds int          `json:"queue_seconds,omitzero"`
	Limits       agora.Limits `json:"limits,omitzero"`
	ParentID     string       `json:"parent,omitzero"`
	Within       []string     `json:"within,omitempty"`
	Step         *agora.Step  `json:"step,omitzero"`
}

// encodeTerms returns nil if there are none.
func (j *job) encodeTerms() []byte {
	q := &j.request
	if q.Priority == 0 && q.QueueSeconds == 0 && q.Limits == (agora.Limits{}) && q.ParentID == "" && len(j.within) == 0 && q.Step == nil {
		return nil
	}
	return agora.ObjectOf(terms{q.Priority, q.QueueSeconds, q.Limits, q.ParentID, j.within, q.Step})
}

// damagedTerms is the error for a dispatch that can never run.
type damagedTerms struct {
	error
	id string
}

func (j *job) decodeTerms(id string, encoded []byte) error {
	if len(encoded) == 0 {
		return nil
	}
	var t terms
	if err := agora.DecodeJSON(encoded, &t); err != nil {
		return damagedTerms{Damaged("the request of "+id, err), id}
	}
	q := &j.request
	q.Priority, q.QueueSeconds, q.Limits, q.ParentID, j.within, q.Step = t.Priority, t.QueueSeconds, t.Limits, t.ParentID, t.Within, t.Step
	return nil
}
