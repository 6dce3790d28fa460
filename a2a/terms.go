package a2a

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// termsField has a key of its own, since callers use names such as "priority"
// in their metadata for other things.
const termsField = "metadata.agora"

// terms say when a task may start and how much it may spend.
type terms struct {
	Priority     int   `json:"priority"`
	QueueSeconds int   `json:"queueSeconds,case:ignore"`
	MaxSeconds   int   `json:"maxSeconds,case:ignore"`
	MaxTokens    int64 `json:"maxTokens,case:ignore"`
	MaxToolCalls int64 `json:"maxToolCalls,case:ignore"`

	Unknown map[string]jsontext.Value `json:",embed"`
}

// terms returns those of the message's metadata and, above them, the request's.
// A misspelt one is refused, or the work would run without its limit.
func (r *sendRequest) terms() (terms, error) {
	if len(r.Message.Metadata)+len(r.Metadata) == 0 {
		return terms{}, nil
	}
	const known = "priority, queueSeconds, maxSeconds, maxTokens and maxToolCalls"
	var given struct {
		Terms terms `json:"agora"`
	}
	for _, metadata := range []agora.Object{r.Message.Metadata, r.Metadata} {
		if len(metadata) > 0 && agora.DecodeJSON(metadata, &given) != nil {
			return terms{}, agora.Invalidf(termsField, "must be an object of whole numbers: %s", known)
		}
	}
	if unknown := slices.Sorted(maps.Keys(given.Terms.Unknown)); len(unknown) > 0 {
		return terms{}, agora.Invalidf(termsField, "has %.60q, but takes only %s", unknown[0], known)
	}
	return given.Terms, nil
}
