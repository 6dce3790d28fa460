package a2a

import (
	"cmp"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// These are the A2A 1.0 objects that every call handles. a2a-go's own types
// encode again at each level of nesting, cannot say which field was wrong, and
// round the numbers in a caller's data through float64.
//
// case:ignore also admits the proto spelling of a name, such as context_id.

const (
	mediaText = "text/plain"
	mediaJSON = "application/json"
	mediaA2A  = "application/a2a+json"

	roleUser  = string(sdk.MessageRoleUser)
	roleAgent = string(sdk.MessageRoleAgent)
)

type sendRequest struct {
	Tenant        string            `json:"tenant"`
	Message       message           `json:"message"`
	Configuration sendConfiguration `json:"configuration"`
	Metadata      agora.Object      `json:"metadata"`
	ContextID     string            `json:"contextId,case:ignore"` // see respell
}

type sendConfiguration struct {
	ReturnImmediately bool        `json:"returnImmediately,case:ignore"`
	HistoryLength     *int        `json:"historyLength,case:ignore"`
	Push              *pushConfig `json:"taskPushNotificationConfig,case:ignore"`
	Blocking          *bool       `json:"blocking"`                           // see respell
	OldPush           *pushConfig `json:"pushNotificationConfig,case:ignore"` // see respell
}

// respell takes in the spellings of clients that were written before 1.0.
// Where a request has both, 1.0's wins.
func (r *sendRequest) respell() {
	if r.Message.Role == "user" {
		r.Message.Role = roleUser
	}
	r.Message.ContextID = cmp.Or(r.Message.ContextID, r.ContextID)
	r.Configuration.Push = cmp.Or(r.Configuration.Push, r.Configuration.OldPush)
	if blocking := r.Configuration.Blocking; blocking != nil && !*blocking {
		r.Configuration.ReturnImmediately = true
	}
}

// taskRequest is the input of GetTask, CancelTask and SubscribeToTask.
type taskRequest struct {
	ID            string `json:"id"`
	HistoryLength *int   `json:"historyLength,case:ignore"`
}

type message struct {
	MessageID        string       `json:"messageId,case:ignore"`
	ContextID        string       `json:"contextId,omitzero,case:ignore"`
	TaskID           string       `json:"taskId,omitzero,case:ignore"`
	Role             string       `json:"role"`
	Parts            []part       `json:"parts"`
	Metadata         agora.Object `json:"metadata,omitzero"`
	Extensions       []string     `json:"extensions,omitempty"`
	ReferenceTaskIDs []string     `json:"referenceTaskIds,omitempty,case:ignore"`
}

// part holds exactly one of Text, Data, Raw and URL.
type part struct {
	Text *string         `json:"text,omitzero"`
	Data *jsontext.Value `json:"data,omitzero"`
	Raw  *string         `json:"raw,omitzero"`
	URL  *string         `json:"url,omitzero"`
	partLabels
}

type partLabels struct {
	MediaType string       `json:"mediaType,omitzero,case:ignore"`
	Filename  string       `json:"filename,omitzero"`
	Metadata  agora.Object `json:"metadata,omitzero"`
}

func textParts(text string) []part { return []part{{Text: &text}} }

type task struct {
	ID        string         `json:"id"`
	ContextID string         `json:"contextId"`
	Status    status         `json:"status"`
	Artifacts []artifact     `json:"artifacts,omitempty"`
	History   []message      `json:"history,omitempty"`
	Metadata  map[string]any `json:"metadata"`
}

type status struct {
	State     string     `json:"state"`
	Message   *message   `json:"message,omitzero"`
	Timestamp agora.Time `json:"timestamp,omitzero"`
}

type artifact struct {
	ArtifactID string   `json:"artifactId"`
	Name       string   `json:"name"`
	Parts      []part   `json:"parts"`
	Metadata   *support `json:"metadata,omitempty"`
}

// support is what an answer's envelope holds beside the answer.
type support struct {
	Claims     []agora.Claim    `json:"claims,omitempty"`
	Evidence   []agora.Evidence `json:"evidence,omitempty"`
	Confidence *float64         `json:"confidence,omitzero"`
	Usage      *agora.Usage     `json:"usage,omitzero"`
	Truncated  bool             `json:"truncated,omitzero"`
	// Result is the whole result of a worker that sends no envelope.
	Result agora.Object `json:"result,omitzero"`
}

// update is one frame of a stream, or the answer to a send. One field is set.
type update struct {
	Task           *task           `json:"task,omitzero"`
	StatusUpdate   *statusUpdate   `json:"statusUpdate,omitzero"`
	ArtifactUpdate *artifactUpdate `json:"artifactUpdate,omitzero"`
}

type statusUpdate struct {
	TaskID    string `json:"taskId"`
	ContextID string `json:"contextId"`
	Status    status `json:"status"`

	interrupts bool // the stream closes, though the task has not ended
}

type artifactUpdate struct {
	TaskID    string   `json:"taskId"`
	ContextID string   `json:"contextId"`
	Artifact  artifact `json:"artifact"`
	Append    bool     `json:"append,omitzero"`
	LastChunk bool     `json:"lastChunk,omitzero"`
}
