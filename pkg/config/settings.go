package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// Settings is agora.json, with the environment and the flags laid over it by
// [Settings.Load]. What it holds before that are the defaults.
type Settings struct {
	Listen        string   `json:"listen"`
	DB            string   `json:"db"`
	PublicURL     string   `json:"public_url"`
	AllowedHosts  []string `json:"allowed_hosts"`
	AllowPushTo   []string `json:"allow_push_to"`
	TLSCert       string   `json:"tls_cert"`
	TLSKey        string   `json:"tls_key"`
	DefaultTarget string   `json:"default_target"`
	APIAuth       APIAuth  `json:"api_auth"`

	ContextTTL     Duration `json:"context_ttl"`
	Retention      Duration `json:"retention"`
	MaxPending     int      `json:"max_pending"`
	MaxStreams     int      `json:"max_streams"`
	MaxConnections int      `json:"max_connections"`

	DashboardAuth DashboardAuth `json:"dashboard_auth"`

	LogFormat string `json:"log_format"`
	LogLevel  string `json:"log_level"`

	// NoNode leaves the node out of agora start.
	NoNode bool `json:"no_node"`
	// LocalNode is that node's id.
	LocalNode string `json:"local_node"`
	Node

	Unknown unknownKeys `json:",embed"`

	agentFlags, workspaceFlags, extensionFlags []string
	source                                     source
}

// DashboardAuth is dsh-agora's section. Its other keys choose whether and how
// people sign in, which here is always with a password.
type DashboardAuth struct {
	SessionTTLHours float64 `json:"session_ttl_hours"`

	Unknown unknownKeys `json:",embed"`
}

// Node holds the settings of a worker.
type Node struct {
	Agents []Agent `json:"agents"`
	// Workspaces are the folders that agents work in. The first is the default.
	Workspaces []Workspace `json:"workspaces"`
	// Extensions are packages, each with its manifest beside it.
	Extensions []string `json:"extensions"`
	// Trust is the file of keys that may sign them. Default [TrustFile] in the home.
	Trust         string   `json:"trust"`
	AllowUnsigned bool     `json:"allow_unsigned"`
	MaxConcurrent int      `json:"max_concurrent"`
	RunTimeout    Duration `json:"run_timeout"`
	AskTimeout    Duration `json:"ask_timeout"`
	DrainTimeout  Duration `json:"drain_timeout"`
	LeaseSeconds  int      `json:"lease_seconds"`
}

// Agent says how to run one agent. NAME=KIND:COMMAND is its short form.
type Agent struct {
	Name         string   `json:"name"`
	Kind         string   `json:"kind"`
	Command      string   `json:"command"`
	DisplayName  string   `json:"display_name"`
	Workspace    string   `json:"workspace"` // for work that names none
	Roles        []string `json:"roles"`
	Capabilities []string `json:"capabilities"`
	Model        string   `json:"model"`
	// Env is added to the environment of the agent's processes.
	Env map[string]string `json:"env"`
	// Permissions says who decides its tool permissions.
	Permissions agora.Policy `json:"permissions"`
	// Mode and IdleTimeout are for ACP agents.
	Mode        string   `json:"mode"`
	IdleTimeout Duration `json:"idle_timeout"`
}

// Workspace names a folder. NAME=DIR is its short form.
type Workspace struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
	// Exclusive lets only one job at a time work in it.
	Exclusive bool `json:"exclusive"`
}

// parseAgent cuts at the first = and the first : after it, so that the command
// may hold anything.
func parseAgent(flag string) (Agent, error) {
	name, runs, ok := strings.Cut(flag, "=")
	if !ok || strings.Contains(name, ":") {
		return Agent{}, fmt.Errorf("--agent %q must have the form NAME=KIND:COMMAND, such as --agent 'claude=exec:claude -p'", flag)
	}
	kind, command, _ := strings.Cut(runs, ":")
	return Agent{Name: name, Kind: kind, Command: command}, nil
}

func parseWorkspace(flag string) (Workspace, error) {
	name, dir, _ := strings.Cut(flag, "=")
	if dir == "" {
		return Workspace{}, fmt.Errorf("--workspace %q must have the form NAME=DIR, such as --workspace app=~/src/app", flag)
	}
	return Workspace{Name: name, Dir: dir}, nil
}

// paths returns the settings that name a file or a folder, by their keys.
func (s *Settings) paths() map[string]*string {
	paths := map[string]*string{"tls_cert": &s.TLSCert, "tls_key": &s.TLSKey, "trust": &s.Trust}
	if !IsPostgres(s.DB) {
		paths["db"] = &s.DB
	}
	for i := range s.Extensions {
		paths[fmt.Sprintf("extensions.%d", i)] = &s.Extensions[i]
	}
	for i := range s.Workspaces {
		paths[fmt.Sprintf("workspaces.%d.dir", i)] = &s.Workspaces[i].Dir
	}
	return paths
}

// resolvePaths makes every relative path relative to base.
func (s *Settings) resolvePaths(base string) error {
	if err := CheckDB(s.DB); err != nil {
		return err
	}
	for _, path := range s.paths() {
		if *path == "" {
			continue
		}
		resolved, err := textfile.Abs(base, *path)
		if err != nil {
			return fmt.Errorf("resolve %s: %w", *path, err)
		}
		*path = resolved
	}
	return nil
}

// Preview returns what a server would start with if AGORA_API_TOKEN were unset, and writes nothing.
func (s *Settings) Preview(h Home) Server {
	return s.server(h, cmp.Or(s.APIAuth.ownToken(), newAdminToken()))
}

func (s *Settings) server(h Home, adminToken string) Server {
	return Server{
		DB:             cmp.Or(s.DB, h.Path("store.db")),
		Listen:         cmp.Or(s.Listen, DefaultListen),
		AdminToken:     adminToken,
		OpenLoopback:   s.APIAuth.Off(),
		PublicURL:      s.PublicURL,
		AllowedHosts:   s.AllowedHosts,
		AllowPushTo:    s.AllowPushTo,
		TLSCert:        s.TLSCert,
		TLSKey:         s.TLSKey,
		DefaultTarget:  s.DefaultTarget,
		ContextTTL:     time.Duration(s.ContextTTL),
		SignInLife:     time.Duration(s.DashboardAuth.SessionTTLHours * float64(time.Hour)),
		Retention:      time.Duration(s.Retention),
		MaxPending:     s.MaxPending,
		MaxStreams:     s.MaxStreams,
		MaxConnections: s.MaxConnections,
	}
}
