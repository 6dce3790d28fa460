package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/textfile"
)

// unknownKeys collects the members of an object that no field takes.
type unknownKeys map[string]jsontext.Value

// foreignKeys are in files that dsh-agora wrote, so they are no misspellings.
var foreignKeys = []string{
	"$schema", "craftsmen", "db_busy_timeout_ms", "db_path", "im", "observability", "permissions", "rate_limit", "scheduler",
	"dashboard_auth.allowed_users", "dashboard_auth.enabled", "dashboard_auth.method",
}

// IgnoredKey is a key in agora.json that means nothing, and may be misspelt.
type IgnoredKey struct {
	Path string // such as agents.0.comand
	Hint string // from [textfile.DidYouMean]
}

// IgnoredKeys lists them in order.
func (s *Settings) IgnoredKeys() []IgnoredKey {
	var ignored []IgnoredKey
	add := func(prefix string, unknown unknownKeys, known []string) {
		for key := range unknown {
			if !slices.Contains(foreignKeys, prefix+key) {
				ignored = append(ignored, IgnoredKey{prefix + key, textfile.DidYouMean(key, known)})
			}
		}
	}
	add("", s.Unknown, textfile.Keys[Settings]())
	add("api_auth.", s.APIAuth.Unknown, textfile.Keys[APIAuth]())
	add("dashboard_auth.", s.DashboardAuth.Unknown, textfile.Keys[DashboardAuth]())
	for i, a := range s.Agents {
		add(fmt.Sprintf("agents.%d.", i), a.Unknown, textfile.Keys[Agent]())
	}
	for i, w := range s.Workspaces {
		add(fmt.Sprintf("workspaces.%d.", i), w.Unknown, textfile.Keys[Workspace]())
	}
	slices.SortFunc(ignored, func(a, b IgnoredKey) int { return strings.Compare(a.Path, b.Path) })
	return ignored
}

// RetiredKey is a restriction that dsh-agora enforced, and Agora does not.
type RetiredKey struct {
	Path string
	// Effect says what is allowed now, and Remedy how to restrict it again.
	Effect, Remedy string
}

// RetiredKeys lists those that agora.json switches on.
func (s *Settings) RetiredKeys() []RetiredKey {
	var retired []RetiredKey
	if gjson.GetBytes(s.Unknown["rate_limit"], "enabled").Bool() {
		retired = append(retired, RetiredKey{"rate_limit", "a token may send any number of requests a minute",
			"bound each caller with --max-pending and --max-streams, or limit the rate in a proxy"})
	}
	if permissions := gjson.ParseBytes(s.Unknown["permissions"]); permissions.Get("archonUsers.0").Exists() || permissions.Get("allowAgents.*").Exists() {
		retired = append(retired, RetiredKey{"permissions", "the admin token may call any agent and advance any task, and every admin of the dashboard is an archon",
			"give each agent a token from `agora tokens issue NAME --target REF`, and the role admin only to archons"})
	}
	if gjson.GetBytes(s.DashboardAuth.Unknown["allowed_users"], "0").Exists() {
		retired = append(retired, RetiredKey{"dashboard_auth.allowed_users", "every user of the dashboard may sign in",
			"check who they are with `agora dashboard users list`"})
	}
	return retired
}
