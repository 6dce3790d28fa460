package a2a

import (
	"cmp"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// This file is A2A 0.3, as a mapping to and from the 1.0 objects. Each type
// embeds its 1.0 form and hides the members that 0.3 spells in another way.

type legacySend struct {
	sendRequest
	Message       legacyMessage `json:"message"`
	Configuration struct {
		sendConfiguration
		Push *legacyPushTarget `json:"pushNotificationConfig,case:ignore"`
	} `json:"configuration"`
}

type legacyMessage struct {
	Kind string `json:"kind"`
	message
	Parts []legacyPart `json:"parts"`
}

type legacyPart struct {
	Kind string `json:"kind"`
	part
	File *legacyFile `json:"file,omitzero"`
}

type legacyFile struct {
	Bytes    *string `json:"bytes,omitzero"`
	URI      *string `json:"uri,omitzero"`
	MimeType string  `json:"mimeType,omitzero,case:ignore"`
	Name     string  `json:"name,omitzero"`
}

type legacyTask struct {
	Kind string `json:"kind"`
	task
	Status    legacyStatus     `json:"status"`
	Artifacts []legacyArtifact `json:"artifacts,omitempty"`
	History   []legacyMessage  `json:"history,omitempty"`
}

type legacyStatus struct {
	status
	Message *legacyMessage `json:"message,omitzero"`
}

type legacyArtifact struct {
	artifact
	Parts []legacyPart `json:"parts"`
}

type legacyStatusUpdate struct {
	Kind string `json:"kind"`
	statusUpdate
	Status legacyStatus `json:"status"`
	Final  bool         `json:"final"`
}

type legacyArtifactUpdate struct {
	Kind string `json:"kind"`
	artifactUpdate
	Artifact legacyArtifact `json:"artifact"`
}

type legacyPushConfig struct {
	TaskID string           `json:"taskId,case:ignore"`
	Target legacyPushTarget `json:"pushNotificationConfig,case:ignore"`
}

type legacyPushTarget struct {
	ID             string          `json:"id,omitzero"`
	URL            string          `json:"url"`
	Token          string          `json:"token,omitzero"`
	Authentication *legacyPushAuth `json:"authentication,omitzero"`
}

type legacyPushAuth struct {
	Schemes     []string `json:"schemes"`
	Credentials string   `json:"credentials,omitzero"`
}

type legacyPushRequest struct {
	TaskID string `json:"id"`
	ID     string `json:"pushNotificationConfigId,case:ignore"`
}

type legacyCard struct {
	card
	URL                string                `json:"url"`
	ProtocolVersion    string                `json:"protocolVersion"`
	PreferredTransport sdk.TransportProtocol `json:"preferredTransport"`
	Security           []map[string][]string `json:"security"`
	HasExtendedCard    bool                  `json:"supportsAuthenticatedExtendedCard"`
}

// decodeLegacy fills an operation's input from 0.3 params.
func decodeLegacy(params []byte, in any) (err error) {
	switch in := in.(type) {
	case *sendRequest:
		var old legacySend
		err = agora.DecodeJSON(params, &old)
		*in = old.current()
	case *pushConfig:
		var old legacyPushConfig
		err = agora.DecodeJSON(params, &old)
		*in = *old.Target.current(old.TaskID)
	case *pushRequest:
		var old legacyPushRequest
		err = agora.DecodeJSON(params, &old)
		*in = pushRequest{TaskID: old.TaskID, ID: old.ID}
	default:
		err = agora.DecodeJSON(params, in)
	}
	return err
}

func (old *legacySend) current() sendRequest {
	r := old.sendRequest
	r.Message, r.Configuration = old.Message.message, old.Configuration.sendConfiguration
	r.Message.Parts = convert(old.Message.Parts, legacyPart.current)
	if push := old.Configuration.Push; push != nil {
		r.Configuration.Push = push.current("")
	}
	return r
}

func (old legacyPart) current() part {
	p := old.part
	if f := old.File; f != nil {
		p.Raw, p.URL, p.MediaType, p.Filename = f.Bytes, f.URI, f.MimeType, f.Name
	}
	return p
}

func (old *legacyPushTarget) current(taskID string) *pushConfig {
	config := &pushConfig{TaskID: taskID, ID: old.ID, URL: old.URL, Token: old.Token, form: legacyNotification}
	if auth := old.Authentication; auth != nil {
		config.Authentication = &pushAuth{Scheme: cmp.Or(auth.Schemes...), Credentials: auth.Credentials}
	}
	return config
}

// legacyNotification returns the body of a push, which in 0.3 is a task.
func legacyNotification(u *statusUpdate) any {
	return (&task{ID: u.TaskID, ContextID: u.ContextID, Status: u.Status}).legacy()
}

// legacyResult returns an operation's output, or a frame of its stream, in 0.3.
func legacyResult(out any) any {
	switch out := out.(type) {
	case update:
		return out.legacy()
	case *task:
		return out.legacy()
	case *card:
		return out.legacy()
	case *pushConfig:
		return out.legacy()
	case *pushList:
		return convert(out.Configs, (*pushConfig).legacy)
	default:
		return jsontext.Value("null")
	}
}

func (u update) legacy() any {
	switch s, a := u.StatusUpdate, u.ArtifactUpdate; {
	case s != nil:
		return legacyStatusUpdate{"status-update", *s, s.Status.legacy(), s.interrupts || sdk.TaskState(s.Status.State).Terminal()}
	case a != nil:
		return legacyArtifactUpdate{"artifact-update", *a, a.Artifact.legacy()}
	default:
		return u.Task.legacy()
	}
}

func (t *task) legacy() legacyTask {
	return legacyTask{"task", *t, t.Status.legacy(), convert(t.Artifacts, artifact.legacy), convert(t.History, message.legacy)}
}

func (s status) legacy() legacyStatus {
	s.State = legacyEnum(s.State, "TASK_STATE_")
	if s.Message == nil {
		return legacyStatus{status: s}
	}
	return legacyStatus{s, new(s.Message.legacy())}
}

func (m message) legacy() legacyMessage {
	m.Role = legacyEnum(m.Role, "ROLE_")
	return legacyMessage{"message", m, convert(m.Parts, part.legacy)}
}

func (a artifact) legacy() legacyArtifact { return legacyArtifact{a, convert(a.Parts, part.legacy)} }

func (p part) legacy() legacyPart {
	old := legacyPart{part: part{Text: p.Text, Data: p.Data, partLabels: partLabels{Metadata: p.Metadata}}}
	switch {
	case p.Text != nil:
		old.Kind = "text"
	case p.Data != nil:
		old.Kind = "data"
		if p.Data.Kind() != jsontext.KindBeginObject { // 0.3 has no other data
			old.Data = new(jsontext.Value(`{"value":` + string(*p.Data) + `}`))
		}
	default:
		old.Kind, old.File = "file", &legacyFile{p.Raw, p.URL, p.MediaType, p.Filename}
	}
	return old
}

func (c *pushConfig) legacy() legacyPushConfig {
	target := legacyPushTarget{ID: c.ID, URL: c.URL, Token: c.Token}
	if auth := c.Authentication; auth != nil {
		target.Authentication = &legacyPushAuth{[]string{auth.Scheme}, auth.Credentials}
	}
	return legacyPushConfig{c.TaskID, target}
}

// inBothVersions returns c with the members of 0.3 added.
func (c *card) inBothVersions() legacyCard {
	both := legacyCard{
		card: *c, URL: c.SupportedInterfaces[0].URL, ProtocolVersion: legacyVersion + ".0", PreferredTransport: sdk.TransportProtocolJSONRPC,
		Security: []map[string][]string{{bearerScheme: {}}}, HasExtendedCard: c.Capabilities.ExtendedAgentCard,
	}
	bearer := c.SecuritySchemes[bearerScheme].HTTP
	both.SecuritySchemes = map[string]securityScheme{bearerScheme: {bearer, "http", httpScheme{"bearer", bearer.Description}}}
	return both
}

func (c *card) legacy() legacyCard {
	old := c.inBothVersions()
	bearer := old.SecuritySchemes[bearerScheme]
	bearer.HTTP = nil
	old.SecuritySchemes[bearerScheme] = bearer
	old.SupportedInterfaces, old.SecurityRequirements, old.Capabilities.ExtendedAgentCard = nil, nil, false
	return old
}

// legacyEnum turns TASK_STATE_INPUT_REQUIRED into input-required.
func legacyEnum(name, prefix string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, prefix)), "_", "-")
}

func convert[From, To any](from []From, each func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = each(from[i])
	}
	return to
}
