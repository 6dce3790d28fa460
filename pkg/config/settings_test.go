package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

// newHome returns a home with this agora.json, and empties the user's variables.
func newHome(t *testing.T, file string) config.Home {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AGORA_") {
			t.Setenv(name, "")
		}
	}
	home := config.Home{Dir: t.TempDir()}
	check.OK(t, os.WriteFile(home.SettingsPath(), []byte(file), 0o600))
	return home
}

func load(t *testing.T, home config.Home, args ...string) (*config.Settings, error) {
	s := &config.Settings{Node: config.Node{MaxConcurrent: 16, DrainTimeout: config.Duration(time.Minute)}}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	s.ServerFlags(flags)
	s.NodeFlags(flags)
	flags.BoolVar(&s.NoNode, "no-node", false, "")
	check.OK(t, flags.Parse(args))
	return s, s.Load(home, flags)
}

func TestFlagBeatsVariableBeatsFileBeatsDefault(t *testing.T) {
	home := newHome(t, `{"public_url": "file", "default_target": "file", "lease_seconds": 20, "run_timeout": "90s",
		"no_node": true, "allowed_hosts": ["file1", "file2"]}`)
	t.Setenv("AGORA_PUBLIC_URL", "variable")
	t.Setenv("AGORA_DEFAULT_TARGET", "variable")
	t.Setenv("AGORA_LEASE_SECONDS", "")
	t.Setenv("AGORA_ALLOWED_HOST", "one, two")

	s, err := load(t, home, "--public-url=flag", "--no-node=false")
	check.OK(t, err)
	check.Is(t,
		[]any{s.PublicURL, s.NoNode, s.DefaultTarget, s.AllowedHosts, s.LeaseSeconds, time.Duration(s.RunTimeout), s.MaxConcurrent, s.Listen},
		[]any{"flag", false, "variable", []string{"one", "two"}, 20, 90 * time.Second, 16, config.DefaultListen})

	s, err = load(t, home, "--allowed-host=a", "--allowed-host=b", "--default-target=")
	check.OK(t, err)
	check.Is(t, []any{s.AllowedHosts, s.DefaultTarget}, []any{[]string{"a", "b"}, ""})
}

func TestAgentFlagsKeepTheirCommandWhole(t *testing.T) {
	home := newHome(t, `{"agents": [{"name": "replaced", "kind": "exec", "command": "cat"}]}`)
	s, err := load(t, home, "--agent", `a=exec:X=1 tool --list "a,b" http://h:1`, "--agent=b=exec:cat")
	check.OK(t, err)
	check.Is(t, s.Agents, []config.Agent{
		{Name: "a", Kind: "exec", Command: `X=1 tool --list "a,b" http://h:1`},
		{Name: "b", Kind: "exec", Command: "cat"},
	})
}

func TestPathsCountFromWhereTheyAreWritten(t *testing.T) {
	home := newHome(t, `{"db": "in-home.db", "workspaces": [{"name": "w", "dir": "~/src"}]}`)
	user, err := os.UserHomeDir()
	check.OK(t, err)
	here, err := os.Getwd()
	check.OK(t, err)
	s, err := load(t, home, "--tls-cert=cert.pem")
	check.OK(t, err)
	check.Is(t, []string{s.DB, s.Workspaces[0].Dir, s.TLSCert, s.TLSKey},
		[]string{home.Path("in-home.db"), filepath.Join(user, "src"), filepath.Join(here, "cert.pem"), ""})
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	original := string(check.Must(os.ReadFile("testdata/dsh-agora.json")))
	file := strings.Replace(original, "{", `{"agents": [{"name": "a", "kind": "exec", "command": "说 你好"}], "db": "my 数据.db",`, 1)
	want := check.Must(load(t, newHome(t, file)))
	saved.Each(t, "agora.json", file, func(t *testing.T, folder, _ string) {
		s := check.Must(load(t, config.Home{Dir: folder}))
		check.Is(t, s.Agents, []config.Agent{{Name: "a", Kind: "exec", Command: "说 你好"}})
		check.Is(t, []any{s.DB, s.APIAuth, s.DashboardAuth}, []any{filepath.Join(folder, "my 数据.db"), want.APIAuth, want.DashboardAuth})
		check.Is(t, s.IgnoredKeys(), nil)
	})
}

func TestTokenFileAsPeopleSaveIt(t *testing.T) {
	saved.Each(t, config.AdminTokenFile, "agora_admin_令牌", func(t *testing.T, folder, _ string) {
		check.Is(t, check.Must(config.Home{Dir: folder}.StoredAdminToken()), "agora_admin_令牌")
	})
}

func TestMalformedTokenFileGivesLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"\n# mine\nsecret\n": ":3: the file must hold only the token",
		"s\x00e\x00c\x00":    ":1: it is not valid UTF-8",
	} {
		home := newHome(t, "{}")
		check.Write(t, home.Path(config.AdminTokenFile), file)
		for _, err := range []error{check.Err(home.StoredAdminToken()), check.Err(home.Occupy(new(config.Settings)))} {
			if err == nil || !strings.HasPrefix(err.Error(), home.Path(config.AdminTokenFile)+want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%q: error is %v, want the path and %q", file, err, want)
			}
		}
	}
}

func TestMalformedFileGivesLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                 ":1: not valid JSON: unexpected EOF",
		"[]":                               ":1: the settings must be one JSON object",
		"{\n\"db\": \"a\",\n}":             ":2: not valid JSON: invalid character ',' at start of value; no comma may follow",
		"{\n// note\n}":                    ":2: not valid JSON: invalid character '/' at start of value; JSON has no comments",
		"{\n\"db\": \"C:\\temp\\new.db\"}": `:2: db "C:\temp\new.db" holds a control character; write a backslash as \\`,
		"{\"workspaces\": [\n{\"dir\": \"a\\bin\"}]}": `:2: workspaces.0.dir "a\bin" holds a control character`,
		"{\"db\": \"a\"\n,}":                          "no comma may follow",
		"{\n\"db\"：\"a\"}":                            ":2: not valid JSON: invalid character '：' after object name (expecting ':'); JSON takes only the ASCII",
		"{}\n{}":                                      ":2: not valid JSON",
		"{\"db\": \"a\",\n\"db\": \"b\"}":             `:2: not valid JSON: the key "db" is there twice`,
		"{\n\"db\": \"C:\\data\"}":                    `write a backslash as \\`,
		"{\n\"db\": \"caf\xe9\"}":                     ":2: not valid JSON: invalid UTF-8; save the file as UTF-8",
		"{\n\n\"max_concurrent\": \"4\"}":             ":3: max_concurrent must be a whole number",
		"{\n\"run_timeout\": 60}":                     ":2: run_timeout must be a length of time",
		"{\n\"run_timeout\": \"a while\"}":            ":2: run_timeout must be a length of time",
		"{\"agents\": [\n\"a=exec:cat\"]}":            ":2: agents.0 must be an object",
		"{\"api_auth\": {\n\"enabled\": \"\"}}":       ":2: api_auth.enabled must be true or false",
	} {
		home := newHome(t, file)
		if _, err := load(t, home); err == nil || !strings.HasPrefix(err.Error(), home.SettingsPath()) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error is %v, want the path and %q", file, err, want)
		}
	}
}

func TestIgnoredKeys(t *testing.T) {
	s, err := load(t, newHome(t, `
		{"db_path": "x", "Listen": "x", "dashboard_auth": {"method": "basic", "session_ttl_hour": 1},
		"workspace": [], "api_auth": {"tokn": "x"}, "agents": [{},
		{"comand": "x"}], "workspaces": [{"path": "x"}]}`))
	check.OK(t, err)
	check.Is(t, s.IgnoredKeys(), []config.IgnoredKey{
		{Path: "Listen", Line: 2, Hint: `; did you mean "listen"?`},
		{Path: "dashboard_auth.session_ttl_hour", Line: 2, Hint: `; did you mean "session_ttl_hours"?`},
		{Path: "workspace", Line: 3, Hint: `; did you mean "workspaces"?`},
		{Path: "api_auth.tokn", Line: 3, Hint: `; did you mean "token"?`},
		{Path: "agents.1.comand", Line: 4, Hint: `; did you mean "command"?`},
		{Path: "workspaces.0.path", Line: 4},
	})
}

func TestOnlyRestrictionsThatWereInForceAreReportedAsRetired(t *testing.T) {
	for file, want := range map[string][]string{
		`{"rate_limit": {"enabled": false, "max_requests": 1}, "permissions": {}, "dashboard_auth": {"allowed_users": []}}`: nil,
		`{"permissions": {"archonUsers": [], "allowAgents": {}}}`:                                                           nil,
		`{"rate_limit": {"enabled": true}, "permissions": {"archonUsers": ["admin"]}}`:                                      {"rate_limit", "permissions"},
		`{"permissions": {"allowAgents": {"*": {}}}, "dashboard_auth": {"allowed_users": ["admin"]}}`:                       {"permissions", "dashboard_auth.allowed_users"},
	} {
		s := check.Must(load(t, newHome(t, file)))
		var paths []string
		for _, key := range s.RetiredKeys() {
			paths = append(paths, key.Path)
		}
		check.Is(t, paths, want)
		check.Is(t, s.IgnoredKeys(), nil)
	}
}

func TestNullKeepsTheDefault(t *testing.T) {
	for _, file := range []string{`null`, `{"drain_timeout": null, "max_concurrent": null, "agents": null}`} {
		s := check.Must(load(t, newHome(t, file), "--agent=a=exec:cat"))
		check.Is(t, []any{s.DrainTimeout, s.MaxConcurrent, len(s.Agents)}, []any{config.Duration(time.Minute), 16, 1})
	}
}

func TestADatabaseThatCouldShowItsPasswordIsRefused(t *testing.T) {
	for db, good := range map[string]bool{
		"/data/a=b/store.db": true, "postgres://me:secret@db/agora?user=me@corp": true, "postgresql:///agora?host=/run": true,
		"host=db user=me password=secret": false, "postgres://me:/secret@db/agora": false, "postgres://me:1?secret@db": false, "mysql://me:secret@db": false,
	} {
		if err := config.CheckDB(db); (err == nil) != good || (err != nil && strings.Contains(err.Error(), "secret")) {
			t.Errorf("CheckDB(%q) = %v", db, err)
		}
	}
}
