package mcp

import (
	"crypto/rand"
	"net/http"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// A session id has one job here: it says whose call a cancel notification means,
// since every client numbers its requests from the same start. Nothing is kept
// for it, so there is nothing to expire, and any id is good after a restart.

// unrecordedSessions accepts every id and issues none, because mcp-go keeps a
// record of each one that it issues. [offerSession] issues them instead.
type unrecordedSessions struct{}

func (unrecordedSessions) Generate() string               { return "" }
func (unrecordedSessions) Validate(string) (bool, error)  { return false, nil }
func (unrecordedSessions) Terminate(string) (bool, error) { return false, nil }

// offerSession gives an id to a client that has none, if its protocol version has sessions.
func offerSession(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(server.HeaderKeySessionID) == "" && !mcpgo.IsModernProtocol(r.Header.Get(mcpgo.HeaderProtocolVersion)) {
		w.Header().Set(server.HeaderKeySessionID, rand.Text())
	}
}

// isolate returns s under an id that no other client shares. To mcp-go, all
// requests without a session are one client and can cancel each other; here
// each stands alone, and is cancelled by closing its connection.
func isolate(s server.ClientSession, r *http.Request) server.ClientSession {
	if s.SessionID() == "" {
		return isolatedSession{s, rand.Text()}
	}
	return isolatedSession{s, agora.ContentHash([]byte(httpx.Bearer(r) + "\n" + s.SessionID()))}
}

type isolatedSession struct {
	server.ClientSession
	id string
}

func (s isolatedSession) SessionID() string { return s.id }
