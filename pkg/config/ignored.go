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

// sectionKeys has the keys of each setting that is an object, or a list of them.
var sectionKeys = map[string][]string{
	"api_auth": textfile.Keys[APIAuth](), "dashboard_auth": textfile.Keys[DashboardAuth](),
	"agents": textfile.Keys[Agent](), "workspaces": textfile.Keys[Workspace](),
}

// IgnoredKey is a key in agora.json that means nothing, and may be misspelt.
type IgnoredKey struct {
	Path string // such as agents.0.comand
	Line int
	Hint string // from [textfile.DidYouMean]
}

// IgnoredKeys lists them in the order of the file.
func (s *Settings) IgnoredKeys() []IgnoredKey {
	var ignored []IgnoredKey
	line, counted := 1, 0
	var walk func(prefix string, object gjson.Result, known []string)
	walk = func(prefix string, object gjson.Result, known []string) {
		for key, value := range object.ForEach {
			path := prefix + key.Str
			switch inner := sectionKeys[path]; {
			case !slices.Contains(known, key.Str) && !slices.Contains(foreignKeys, path):
				line, counted = line+strings.Count(s.source.text[counted:key.Index], "\n"), key.Index
				ignored = append(ignored, IgnoredKey{path, line, textfile.DidYouMean(key.Str, known)})
			case inner != nil && value.IsObject():
				walk(path+".", value, inner)
			case inner != nil && value.IsArray():
				for i, item := range value.ForEach {
					if item.IsObject() {
						walk(fmt.Sprintf("%s.%d.", path, i.Int()), item, inner)
					}
				}
			}
		}
	}
	if root := gjson.Parse(s.source.text); root.IsObject() {
		walk("", root, textfile.Keys[Settings]())
	}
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
