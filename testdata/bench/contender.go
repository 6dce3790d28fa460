package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
)

// contender is a server to measure.
type contender struct {
	name string
	// start runs the server, with dir for its files.
	start func(ctx context.Context, dir string) (*server, error)
	// countStored counts the results that a killed server left in dir. It is
	// nil for a server that stores nothing.
	countStored func(ctx context.Context, dir string) (int, error)
}

func peer(name, program string, env ...string) contender {
	return contender{name: name, start: func(ctx context.Context, dir string) (*server, error) {
		return startServer(ctx, dir, env, program)
	}}
}

// startAgora runs `agora start` with its home in dir.
func startAgora(ctx context.Context, program, dir, adminToken string, extraFlags ...string) (*server, error) {
	args := append([]string{"start", "--home", filepath.Join(dir, "home"), "--listen", "127.0.0.1:0", "--json"}, extraFlags...)
	return startServer(ctx, dir, []string{"AGORA_API_TOKEN=" + adminToken}, program, args...)
}

// shippedAgora is `agora start` as shipped, called with a client's token.
func shippedAgora(program string, extraFlags []string) contender {
	adminToken := rand.Text() + rand.Text()
	start := func(ctx context.Context, dir string) (*server, error) {
		s, err := startAgora(ctx, program, dir, adminToken, extraFlags...)
		if err != nil {
			return nil, err
		}
		var issued struct {
			Token string `json:"token"`
		}
		if _, err := s.rest(ctx, adminToken, http.MethodPost, "/api/client-tokens", `{"client":"bench"}`, &issued); err != nil {
			s.kill()
			return nil, s.withLog(err)
		}
		s.token = issued.Token
		return s, nil
	}
	return contender{name: "Agora", start: start, countStored: func(ctx context.Context, dir string) (int, error) {
		s, err := start(ctx, dir)
		if err != nil {
			return 0, fmt.Errorf("restart: %w", err)
		}
		defer s.kill()
		return countCompleted(ctx, s)
	}}
}

func countCompleted(ctx context.Context, s *server) (int, error) {
	ids := map[string]bool{}
	query := url.Values{"status": {"completed"}, "brief": {"true"}, "limit": {"200"}}
	for {
		var page struct {
			Dispatches []struct {
				ID string `json:"id"`
			} `json:"dispatches"`
			NextCursor string `json:"next_cursor"`
		}
		if _, err := s.rest(ctx, s.token, http.MethodGet, "/api/runtime-dispatches?"+query.Encode(), "", &page); err != nil {
			return 0, err
		}
		for _, d := range page.Dispatches {
			if ids[d.ID] {
				return 0, fmt.Errorf("%s is listed twice", d.ID)
			}
			ids[d.ID] = true
		}
		if page.NextCursor == "" {
			return len(ids), nil
		}
		query.Set("cursor", page.NextCursor)
	}
}
