package a2a

import (
	"net/http"
	"net/url"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// serveCard needs no token, so it never asks the store: a target's card repeats
// the name in its URL, whether or not there is such a target.
func (h *handler) serveCard(w http.ResponseWriter, r *http.Request, target string) {
	name, base := "Agora", httpx.BaseURL(r, h.publicURL)
	if node, agent, ok := agora.SplitTargetRef(target); ok {
		name = agent + " on " + node
		base += "/agents/" + node + "/" + url.PathEscape(agent)
	}
	w.Header().Set("Cache-Control", "max-age=300")
	httpx.WriteJSON(w, http.StatusOK, newCard(name, base))
}

func newCard(name, baseURL string) sdk.AgentCard {
	const bearer = "bearerAuth"
	return sdk.AgentCard{
		Name:                name,
		Description:         "Hands work to a coding agent on its own machine, streams it live and keeps the result.",
		Version:             agora.Version(),
		SupportedInterfaces: []*sdk.AgentInterface{sdk.NewAgentInterface(baseURL+rpcPath, sdk.TransportProtocolJSONRPC)},
		Capabilities:        sdk.AgentCapabilities{Streaming: true},
		SecuritySchemes: sdk.NamedSecuritySchemes{
			bearer: sdk.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "A client token from this server's operator."},
		},
		SecurityRequirements: sdk.SecurityRequirementsOptions{{bearer: {}}},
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
