package a2a

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// card is a 1.0 agent card.
type card struct {
	Name                 string                          `json:"name"`
	Description          string                          `json:"description"`
	Version              string                          `json:"version"`
	SupportedInterfaces  []sdk.AgentInterface            `json:"supportedInterfaces,omitempty"`
	Capabilities         capabilities                    `json:"capabilities"`
	SecuritySchemes      map[string]securityScheme       `json:"securitySchemes"`
	SecurityRequirements sdk.SecurityRequirementsOptions `json:"securityRequirements,omitzero"`
	DefaultInputModes    []string                        `json:"defaultInputModes"`
	DefaultOutputModes   []string                        `json:"defaultOutputModes"`
	Skills               []sdk.AgentSkill                `json:"skills"`
}

type capabilities struct {
	Streaming         bool `json:"streaming"`
	PushNotifications bool `json:"pushNotifications"`
	ExtendedAgentCard bool `json:"extendedAgentCard,omitzero"`
}

type securityScheme struct {
	HTTP *httpScheme `json:"httpAuthSecurityScheme,omitzero"`
	// The same in 0.3.
	Type string `json:"type,omitzero"`
	httpScheme
}

type httpScheme struct {
	Scheme      string `json:"scheme,omitzero"`
	Description string `json:"description,omitzero"`
}

const bearerScheme = "bearerAuth"

// serveCard answers in the version that was asked for. Clients of both
// versions ask without naming one, and get a card that each can read.
func (h *handler) serveCard(w http.ResponseWriter, r *http.Request, target string) {
	w.Header().Add("Vary", sdk.SvcParamVersion)
	switch c := h.newCard(r, target); askedVersion(r) {
	case "":
		h.writeCard(w, r, c.inBothVersions())
	case legacyVersion:
		h.writeCard(w, r, c.legacy())
	default: // a client of an unknown version learns here which are served
		h.writeCard(w, r, c)
	}
}

func (h *handler) serveLegacyCard(w http.ResponseWriter, r *http.Request, target string) {
	h.writeCard(w, r, h.newCard(r, target).legacy())
}

func (h *handler) writeCard(w http.ResponseWriter, r *http.Request, card any) {
	body, header := agora.ObjectOf(card), w.Header()
	if h.publicURL == "" {
		header.Add("Vary", "X-Forwarded-Proto")
	}
	header.Set("Content-Type", mediaJSON)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "max-age=300")
	header.Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(body)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// newCard returns the public card. That needs no token, so it never asks the
// store: a target's card repeats the name in its URL, whether or not there is
// such a target.
func (h *handler) newCard(r *http.Request, target string) *card {
	name, base := "Agora", httpx.BaseURL(r, h.publicURL)
	if node, agent, ok := agora.SplitTargetRef(target); ok {
		name, base = agent+" on "+node, base+targetPath(node, agent)
	}
	return &card{
		Name:        name,
		Description: "Hands work to a coding agent on its own machine, streams it live and keeps the result.",
		Version:     agora.Version(),
		SupportedInterfaces: []sdk.AgentInterface{
			{URL: base + rpcPath, ProtocolBinding: sdk.TransportProtocolJSONRPC, ProtocolVersion: sdk.Version},
			{URL: base + rpcPath, ProtocolBinding: sdk.TransportProtocolHTTPJSON, ProtocolVersion: sdk.Version},
			{URL: base + rpcPath, ProtocolBinding: sdk.TransportProtocolJSONRPC, ProtocolVersion: legacyVersion},
		},
		Capabilities: capabilities{Streaming: true, PushNotifications: true, ExtendedAgentCard: true},
		SecuritySchemes: map[string]securityScheme{
			bearerScheme: {HTTP: &httpScheme{Scheme: "Bearer", Description: "A client token from this server's operator."}},
		},
		SecurityRequirements: sdk.SecurityRequirementsOptions{{bearerScheme: {}}},
		DefaultInputModes:    []string{mediaText, mediaJSON},
		DefaultOutputModes:   []string{mediaText, mediaJSON},
		Skills: []sdk.AgentSkill{{
			ID:          "agora_task",
			Name:        "Run a task",
			Description: "Gives the message to a coding agent as its prompt and returns the agent's answer.",
			Tags:        []string{"coding", "delegation"},
			Examples:    []string{"Run the tests and explain any failure."},
		}},
	}
}

func targetPath(node, agent string) string { return "/agents/" + node + "/" + url.PathEscape(agent) }

// extendedCard adds a skill for each target that the caller may use at this address.
func (c *call) extendedCard(ctx context.Context, _ *struct{}) (*card, error) {
	targets, err := agora.AllPages(func(page agora.Page) ([]agora.Target, agora.Optional, error) {
		list, err := c.store.TargetList(ctx, page)
		return list.Targets, list.NextCursor, err
	})
	if err != nil {
		return nil, err
	}
	extended, base := c.handler.newCard(c.r, c.target), httpx.BaseURL(c.r, c.handler.publicURL)
	for i := range targets {
		if t := &targets[i]; c.target == "" || c.target == t.RuntimeTargetRef {
			extended.Skills = append(extended.Skills, targetSkill(t, base))
		}
	}
	return extended, nil
}

func targetSkill(t *agora.Target, baseURL string) sdk.AgentSkill {
	tags := []string{"target", string(t.Presence)}
	if t.Default {
		tags = append(tags, "default")
	}
	return sdk.AgentSkill{
		ID:   t.RuntimeTargetRef,
		Name: cmp.Or(string(t.DisplayName), t.AgentRef) + " on " + t.NodeID,
		Description: fmt.Sprintf("To use this agent, set tenant or %s to %s, or call %s/",
			targetField, t.RuntimeTargetRef, baseURL+targetPath(t.NodeID, t.AgentRef)),
		Tags: slices.Concat(tags, t.Roles, t.Capabilities),
	}
}
