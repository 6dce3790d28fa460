package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
)

func occupy(t *testing.T, home config.Home) *config.Tenancy {
	t.Helper()
	s, err := load(t, home)
	check.OK(t, err)
	tenancy, err := home.Occupy(s)
	check.OK(t, err)
	t.Cleanup(func() { tenancy.Close() })
	return tenancy
}

func TestFindHome(t *testing.T) {
	user, err := os.UserHomeDir()
	check.OK(t, err)
	find := func(flag, variable string) config.Home {
		t.Setenv(config.EnvHome, variable)
		home, err := config.FindHome(flag)
		check.OK(t, err)
		return home
	}
	check.Is(t, find("", ""), config.Home{Dir: filepath.Join(user, ".agora")})
	check.Is(t, find("", "~/variable"), config.Home{Dir: filepath.Join(user, "variable"), Chosen: true})
	check.Is(t, find("~/flag", "~/variable"), config.Home{Dir: filepath.Join(user, "flag"), Chosen: true})
}

func TestSharedFolderIsNoHome(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no sticky folders")
	}
	home := config.Home{Dir: t.TempDir()}
	check.OK(t, os.Chmod(home.Dir, 0o777|os.ModeSticky))
	check.Refused(t, home.Create(), "shared between users")
	info, err := os.Stat(home.Dir)
	check.OK(t, err)
	check.Is(t, info.Mode().Perm(), 0o777)
}

func TestAdminToken(t *testing.T) {
	original, err := os.ReadFile("testdata/dsh-agora.json")
	check.OK(t, err)
	const generated = "(generated)"
	for name, tc := range map[string]struct {
		file, variable, want string
		open                 bool
	}{
		"Nothing":            {`{}`, "", generated, false},
		"File":               {`{"api_auth": {"token": "file"}}`, "", "file", false},
		"Variable":           {`{"api_auth": {"token": "file"}}`, "variable\r\n", "variable", false},
		"AuthOff":            {`{"api_auth": {"enabled": false, "token": "file"}}`, "", "file", true},
		"OriginalsDefault":   {string(original), "", generated, true},
		"PlaceholderAndAuth": {`{"api_auth": {"token": "change-me"}}`, "", "change-me", false}, // for the server to refuse
	} {
		t.Run(name, func(t *testing.T) {
			home := newHome(t, tc.file)
			t.Setenv(config.EnvAPIToken, tc.variable)
			server := occupy(t, home).Server
			kept, err := home.Secret(config.AdminTokenFile)
			check.OK(t, err)
			check.Is(t, len(kept) >= 32, tc.want == generated)
			if tc.want == generated {
				tc.want = kept
			}
			server.SignInLife = 0 // the original's file sets it
			check.Is(t, server, config.Server{DB: home.Path("store.db"), Listen: config.DefaultListen, AdminToken: tc.want, OpenLoopback: tc.open,
				MaxPending: config.DefaultMaxPending, MaxStreams: config.DefaultMaxStreams, MaxConnections: config.DefaultMaxConnections})
		})
	}
}

func TestProgramsThatStartTogetherAgreeOnTheToken(t *testing.T) {
	home := newHome(t, "{}")
	tokens, errs := make([]string, 8), make([]error, 8)
	var programs sync.WaitGroup
	for i := range tokens {
		programs.Go(func() { tokens[i], errs[i] = home.Init(config.APIAuth{}) })
	}
	programs.Wait()
	check.OK(t, errors.Join(errs...))
	stored, err := home.StoredAdminToken()
	check.OK(t, err)
	for _, token := range tokens {
		check.Is(t, token, stored)
	}
}

func TestOnlyALiveServersRecordCounts(t *testing.T) {
	home := newHome(t, "{}")
	notRunning := func(when string) {
		t.Helper()
		if r, err := home.Running(); !errors.Is(err, config.ErrNotRunning) {
			t.Errorf("%s: got %+v, %v", when, r, err)
		}
	}
	notRunning("at first")

	first := occupy(t, home)
	check.OK(t, first.Publish("http://first"))
	r, err := home.Running()
	check.OK(t, err)
	check.Is(t, r, config.Running{URL: "http://first", PID: os.Getpid(), DB: home.Path("store.db")})
	check.Refused(t, check.Err(home.Occupy(new(config.Settings))), "http://first")

	record, err := os.ReadFile(home.Path("server.json"))
	check.OK(t, err)
	check.OK(t, first.Close())
	check.OK(t, os.WriteFile(home.Path("server.json"), record, 0o600))
	notRunning("after a crash")
	occupy(t, home)
	notRunning("while the next server starts")
}

func TestTheLiveServersDatabaseCounts(t *testing.T) {
	home := newHome(t, "{}")
	database := func() string {
		db, err := home.Database(&config.Settings{DB: "configured.db"})
		check.OK(t, err)
		return db
	}
	for started, want := range map[string]string{"other.db": "other.db", "postgresql://me:hunter2@db/agora": "postgres://"} {
		check.Is(t, database(), "configured.db")
		tenancy, err := home.Occupy(&config.Settings{DB: started})
		check.OK(t, err)
		check.OK(t, tenancy.Publish("http://live"))
		check.Is(t, database(), want)
		check.OK(t, tenancy.Close())
	}
}
