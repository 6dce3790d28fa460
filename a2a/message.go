package a2a

import (
	"cmp"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

const (
	// maxMessageIDBytes leaves room, within agora.MaxKeyChars, for the prefixes
	// of the idempotency key and of the default context.
	maxMessageIDBytes = 240
	maxParts          = 1000
	// keyPrefix starts the idempotency key of every dispatch made through A2A.
	keyPrefix = "a2a:"
)

// dispatchMetadata is all the metadata of a dispatch made through A2A. Under
// its one key, nothing that a caller sends can steer delivery or a session.
type dispatchMetadata struct {
	Origin origin `json:"a2a"`
}

// origin is what a send said beside its prompt. With the prompt it gives the
// message back, so no content is stored twice.
type origin struct {
	MessageID        string       `json:"message_id"`
	Parts            []span       `json:"parts"`
	MessageMetadata  agora.Object `json:"message_metadata,omitzero"`
	RequestMetadata  agora.Object `json:"request_metadata,omitzero"`
	Extensions       []string     `json:"extensions,omitempty"`
	ReferenceTaskIDs []string     `json:"reference_task_ids,omitempty"`
}

// check reports the first fault in r, apart from the content of its parts.
func (r *sendRequest) check() error {
	switch m := &r.Message; {
	case m.MessageID == "":
		return agora.Invalidf("message.messageId", "is required")
	case len(m.MessageID) > maxMessageIDBytes:
		return agora.Invalidf("message.messageId", "is longer than %d bytes", maxMessageIDBytes)
	case m.Role != roleUser:
		return agora.Invalidf("message.role", "must be %s", roleUser)
	case len(m.Parts) == 0 || len(m.Parts) > maxParts:
		return agora.Invalidf("message.parts", "must hold 1 to %d parts", maxParts)
	}
	return checkHistoryLength("configuration.historyLength", r.Configuration.HistoryLength)
}

func checkHistoryLength(field string, n *int) error {
	if n != nil && *n < 0 {
		return agora.Invalidf(field, "must not be negative")
	}
	return nil
}

// route is where a message goes, and the input that said so.
type route struct{ target, field string }

const targetField = "metadata.runtimeTargetRef"

// route picks the first target named, starting with the one in the URL. An
// empty target is the store's default.
func (r *sendRequest) route(urlTarget string) (route, error) {
	if urlTarget != "" {
		return route{urlTarget, "url"}, nil
	}
	for _, source := range []struct {
		metadata agora.Object
		field    string
	}{{r.Metadata, targetField}, {r.Message.Metadata, "message." + targetField}} {
		var named struct {
			Target string `json:"runtimeTargetRef"`
		}
		if len(source.metadata) > 0 && agora.DecodeJSON(source.metadata, &named) != nil {
			return route{}, agora.Invalidf(source.field, "must be a string")
		}
		if named.Target != "" {
			return route{named.Target, source.field}, nil
		}
	}
	if r.Tenant != "" {
		return route{r.Tenant, "tenant"}, nil
	}
	return route{"", targetField}, nil
}

// dispatch returns the work that r asks for. It depends on r alone, so that a
// retry matches the first try.
func (r *sendRequest) dispatch(target string) (agora.Request, error) {
	m := &r.Message
	prompt, spans, err := joinParts(m.Parts)
	if err != nil {
		return agora.Request{}, err
	}
	t, err := r.terms()
	if err != nil {
		return agora.Request{}, err
	}
	metadata, err := agora.EncodeJSON(dispatchMetadata{origin{
		MessageID: m.MessageID, Parts: spans, MessageMetadata: m.Metadata, RequestMetadata: r.Metadata,
		Extensions: m.Extensions, ReferenceTaskIDs: m.ReferenceTaskIDs,
	}})
	return agora.Request{
		RuntimeTargetRef: target,
		Prompt:           prompt,
		IdempotencyKey:   agora.Optional(keyPrefix + m.MessageID),
		ContextID:        agora.Optional(cmp.Or(m.ContextID, "context-"+m.MessageID)),
		Metadata:         metadata,
		Priority:         t.Priority,
		QueueSeconds:     t.QueueSeconds,
		Limits:           agora.Limits{MaxSeconds: t.MaxSeconds, MaxTokens: t.MaxTokens, MaxToolCalls: t.MaxToolCalls},
	}, err
}

// sentMessage returns the message that made d, if a message did.
func sentMessage(d *agora.Dispatch) (message, bool) {
	var metadata dispatchMetadata
	if !strings.HasPrefix(string(d.IdempotencyKey), keyPrefix) || agora.DecodeJSON(d.Metadata, &metadata) != nil {
		return message{}, false
	}
	o := &metadata.Origin
	parts, ok := splitPrompt(d.Prompt, o.Parts)
	return message{
		MessageID: o.MessageID, ContextID: string(d.ContextID), TaskID: d.ID, Role: roleUser, Parts: parts,
		Metadata: o.MessageMetadata, Extensions: o.Extensions, ReferenceTaskIDs: o.ReferenceTaskIDs,
	}, ok && o.MessageID != ""
}
