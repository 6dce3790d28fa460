package agoraplugin

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// server says how the plugin reaches the store: once as a client, and once as a node.
type server struct{ asClient, asNode attach.Options }

func newServer(c rowConfig) (server, error) {
	home, err := config.FindHome("")
	if err != nil {
		return server{}, err
	}
	common := attach.FromEnv(home)
	common.ServerURL = c.ServerURL
	common.StartCommand += ", or name another server with serverUrl in the row " + rowID

	s := server{asClient: common, asNode: common}
	// The plugins of two nodes are two callers, so they never share a conversation.
	s.asClient.Token, s.asClient.AsClient = c.APIToken, agora.Clip("dsh-"+c.NodeID, 128)
	s.asClient.Timeout = milliseconds(c.RequestTimeoutMs) // the node tries again by itself
	s.asNode.Token, s.asNode.AsNode = c.NodeAPIToken, c.NodeID
	if c.ServerURL != "" {
		// A dsh-agora node may have the admin token and no other.
		s.asNode.Token = cmp.Or(c.NodeAPIToken, c.APIToken)
	}
	return s, nil
}

func (s server) client() (*client.Client, error) { return attach.Client(s.asClient) }

// url returns the server's address, or "" while the home has no server.
func (s server) url() string {
	if named := s.asClient.ServerURL; named != "" {
		return strings.TrimRight(named, "/")
	}
	running, _ := s.asClient.Home.Running()
	return running.URL
}

// explain returns the text of an action's error, with the fix if a token is at fault.
func (s server) explain(err error) string {
	text := action.Sanitize(err.Error())
	if errors.Is(err, agora.ErrNoToken) || errors.Is(err, agora.ErrBadToken) {
		text += fmt.Sprintf("\nThe plugin takes its client token from apiToken in the row %s, or else from %s.", rowID, config.EnvAPIToken)
	}
	return text
}
