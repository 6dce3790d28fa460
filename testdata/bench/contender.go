package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// contender is an A2A server to measure.
type contender struct {
	name string
	// start runs the server, with dir for its files.
	start func(ctx context.Context, dir string) (*server, error)
	// countStored counts the dispatches in these states that a killed server
	// left in dir. It is nil for a server that stores nothing.
	countStored func(ctx context.Context, dir string, statuses ...string) (int, error)
}

// contenders makes the servers. A program is built or installed when it is first started.
type contenders struct {
	settings
	agora, adminToken    string
	agents, a2aGo, a2aJS func() (string, error)
}

func newContenders(ctx context.Context, s settings, built programs, scratch string) *contenders {
	return &contenders{
		settings: s, agora: built.agora, adminToken: rand.Text() + rand.Text(),
		agents: sync.OnceValues(func() (string, error) { return compile(ctx, scratch, ".", "./agents") }),
		a2aGo:  sync.OnceValues(func() (string, error) { return compile(ctx, scratch, ".", "./peers/a2ago") }),
		a2aJS:  sync.OnceValues(func() (string, error) { return installA2AJS(ctx, scratch) }),
	}
}

func (c *contenders) goSDK() contender {
	return contender{name: "a2a-go", start: func(ctx context.Context, dir string) (*server, error) {
		program, err := c.a2aGo()
		if err != nil {
			return nil, err
		}
		return startServer(ctx, dir, []string{"GOGC=800"}, program)
	}}
}

// A large young generation makes Node.js fastest, and a small one leanest.
var (
	nodeForSpeed  = []string{"--min-semi-space-size=64", "--max-semi-space-size=64"}
	nodeForMemory = []string{"--max-semi-space-size=1"}
)

func (c *contenders) jsSDK(nodeFlags []string) contender {
	return contender{name: "@a2a-js/sdk", start: func(ctx context.Context, dir string) (*server, error) {
		program, err := c.a2aJS()
		if err != nil {
			return nil, err
		}
		return startServer(ctx, dir, []string{"NODE_ENV=production"}, c.nodeJS, append(slices.Clone(nodeFlags), program)...)
	}}
}

// installA2AJS installs a copy of the JavaScript peer in scratch, and returns its script.
func installA2AJS(ctx context.Context, scratch string) (string, error) {
	dir := filepath.Join(scratch, "a2ajs")
	if err := os.CopyFS(dir, os.DirFS("peers/a2ajs")); err != nil {
		return "", err
	}
	npm := exec.CommandContext(ctx, "npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm ci: %w\n%s", err, out)
	}
	return filepath.Join(dir, "server.mjs"), nil
}

// startAgora runs `agora start` with its home in dir.
func startAgora(ctx context.Context, program, dir, adminToken string, extraFlags ...string) (*server, error) {
	return startHome(ctx, program, dir, adminToken, append([]string{"start", "--json"}, extraFlags...))
}

func startHome(ctx context.Context, program, dir, adminToken string, args []string) (*server, error) {
	args = append(slices.Clone(args), "--home", filepath.Join(dir, "home"), "--listen", "127.0.0.1:0")
	return startServer(ctx, dir, []string{"AGORA_API_TOKEN=" + adminToken}, program, args...)
}

// shipped is `agora start`, whose agent is echo. That program writes no
// profiles, so -cpuprofile puts the scripted one in its place.
func (c *contenders) shipped(profileName string) contender {
	if c.profileDir != "" {
		return c.scripted(profileName)
	}
	return c.ours(func(ctx context.Context, dir string) (*server, error) {
		return startAgora(ctx, c.agora, dir, c.adminToken, c.agoraFlags...)
	})
}

// scripted is Agora with an agent that can also stream and hold.
func (c *contenders) scripted(profileName string) contender {
	return c.ours(func(ctx context.Context, dir string) (*server, error) {
		program, err := c.agents()
		if err != nil {
			return nil, err
		}
		args := c.agoraFlags
		if c.profileDir != "" {
			args = append(slices.Clone(args), "--profile", filepath.Join(c.profileDir, profileName))
		}
		s, err := startHome(ctx, program, dir, c.adminToken, args)
		if err == nil {
			s.profiling = c.profileDir != ""
		}
		return s, err
	})
}

// ours is an Agora that is called with a client's token.
func (c *contenders) ours(start func(context.Context, string) (*server, error)) contender {
	return contender{name: "Agora", countStored: c.countStored, start: func(ctx context.Context, dir string) (*server, error) {
		s, err := start(ctx, dir)
		if err != nil {
			return nil, err
		}
		var issued struct {
			Token string `json:"token"`
		}
		if _, err := s.rest(ctx, c.adminToken, http.MethodPost, "/api/client-tokens", `{"client":"bench"}`, &issued); err != nil {
			s.kill()
			return nil, s.withLog(err)
		}
		s.token = issued.Token
		return s, nil
	}}
}

// countStored starts no node, which could finish what the killed server had not.
func (c *contenders) countStored(ctx context.Context, dir string, statuses ...string) (int, error) {
	s, err := startAgora(ctx, c.agora, dir, c.adminToken, append(slices.Clone(c.agoraFlags), "--no-node")...)
	if err != nil {
		return 0, fmt.Errorf("restart: %w", err)
	}
	defer s.kill()
	s.token = c.adminToken
	ids := map[string]bool{}
	for _, status := range statuses {
		if err := collectIDs(ctx, s, status, ids); err != nil {
			return 0, err
		}
	}
	return len(ids), nil
}

func collectIDs(ctx context.Context, s *server, status string, ids map[string]bool) error {
	query := url.Values{"status": {status}, "brief": {"true"}, "limit": {"200"}}
	for {
		var page struct {
			Dispatches []struct {
				ID string `json:"id"`
			} `json:"dispatches"`
			NextCursor string `json:"next_cursor"`
		}
		if _, err := s.rest(ctx, s.token, http.MethodGet, "/api/runtime-dispatches?"+query.Encode(), "", &page); err != nil {
			return err
		}
		for _, d := range page.Dispatches {
			ids[d.ID] = true
		}
		if page.NextCursor == "" {
			return nil
		}
		query.Set("cursor", page.NextCursor)
	}
}

// trial measures a running server, and returns how many tasks it made there.
type trial func(context.Context, *server) (figures sample, tasks int, err error)

// in is the contender as an entrant of a row. After the trial the server is
// killed, and every task must be found again in one of the given states.
func (who contender) in(try trial, statuses ...string) entrant {
	return entrant{name: who.name, run: func(ctx context.Context, dir string) (sample, error) {
		s, err := who.start(ctx, dir)
		if err != nil {
			return sample{}, err
		}
		defer s.kill()
		figures, tasks, err := try(ctx, s)
		if err != nil {
			return sample{}, s.withLog(err)
		}
		if figures.memory, err = s.memory(peakResident); err != nil {
			return sample{}, err
		}
		if s.profiling {
			_ = s.cmd.Process.Signal(os.Interrupt)
			giveUp := time.AfterFunc(startTimeout, func() { _ = s.cmd.Process.Kill() })
			defer giveUp.Stop()
			if err := s.cmd.Wait(); err != nil {
				return sample{}, s.withLog(fmt.Errorf("write the profiles: %w", err))
			}
		}
		s.kill()
		if who.countStored == nil {
			return figures, nil
		}
		if figures.stored, err = who.countStored(ctx, dir, statuses...); err == nil && figures.stored != tasks {
			err = fmt.Errorf("took %d tasks, but has %d that are %v after a restart", tasks, figures.stored, statuses)
		}
		return figures, err
	}}
}
