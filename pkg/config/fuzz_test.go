package config_test

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/textfile"
)

// A length of time is printed in a form that reads back the same.
func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"90s", "30d", "1h30m", "-1h", "65536d", "1572864h", "d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second config.Duration
		if first.Set(text) == nil && (second.Set(first.String()) != nil || second != first) {
			t.Fatalf("%s came back as %s", first, second)
		}
	})
}

// A file either loads, or is refused with a line that it has and a cause.
func FuzzSettingsFile(f *testing.F) {
	f.Add(check.Must(os.ReadFile("testdata/dsh-agora.json")))
	for _, seed := range []string{
		"", "null", "[]", "\xff\xfe{\x00}\x00", `{"db":"a","db":"b"}`, `{"run_timeout":60}`, `{"max_pending":1e99}`, `{"rate_limit":7,"permissions":[]}`,
		`{"agents":[{"name":"a","env":{"A":1}},null],"workspaces":[{"dir":"~","x":{}}]}`, `{"dashboard_auth":{"session_ttl_hours":1e999}}`,
	} {
		f.Add([]byte(seed))
	}
	home := config.Home{Dir: f.TempDir()}
	refusal := regexp.MustCompile(`^` + regexp.QuoteMeta(home.SettingsPath()) + `:(\d+): [^<]|^--db `)
	f.Fuzz(func(t *testing.T, file []byte) {
		check.OK(t, os.WriteFile(home.SettingsPath(), file, 0o600))
		var s config.Settings
		err := s.Load(home, new(pflag.FlagSet))
		if err == nil {
			for _, key := range s.IgnoredKeys() {
				if key.Line < 1 || key.Line > 1+bytes.Count(file, []byte("\n")) {
					t.Fatalf("there is no such line: %+v", key)
				}
			}
			for _, retired := range s.RetiredKeys() {
				if slices.ContainsFunc(s.IgnoredKeys(), func(key config.IgnoredKey) bool { return key.Path == retired.Path }) {
					t.Fatalf("%s is reported twice", retired.Path)
				}
			}
			return
		}
		match := refusal.FindStringSubmatch(err.Error())
		if match == nil {
			t.Fatalf("refused with %q", err)
		}
		if line, _ := strconv.Atoi(match[1]); line > 1+bytes.Count(file, []byte("\n")) {
			t.Fatalf("there is no such line: %v", err)
		}
	})
}

// A value is refused by name, or taken apart without losing a character.
func FuzzAgentAndWorkspaceFlags(f *testing.F) {
	for _, seed := range []string{"", "=", "a", "a=acp", "a=exec:X=1 tool http://h:1", "exec:a=b", "app=~/my 文件", `app=C:\src`, "a=b=c"} {
		f.Add(seed)
	}
	home := config.Home{Dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, value string) {
		if s, err := load(t, home, "--agent="+value); err != nil {
			check.Contains(t, err.Error(), "--agent", "NAME=KIND:COMMAND")
		} else if a := s.Agents[0]; value != a.Name+"="+a.Kind+":"+a.Command && value != a.Name+"="+a.Kind+a.Command || strings.ContainsAny(a.Name, "=:") {
			t.Fatalf("%q became %+v", value, a)
		}
		if s, err := load(t, home, "--workspace="+value); err != nil {
			check.Contains(t, err.Error(), "--workspace", "NAME=DIR")
		} else if w := s.Workspaces[0]; w.Dir != check.Must(textfile.Abs(".", value[len(w.Name)+1:])) || !strings.HasPrefix(value, w.Name+"=") {
			t.Fatalf("%q became %+v", value, w)
		}
	})
}
