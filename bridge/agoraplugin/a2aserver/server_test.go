package a2aserver

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/testkit/check"
)

func newHost(t *testing.T) *bridge.Host {
	home := t.TempDir()
	return &bridge.Host{Home: home, Cwd: t.TempDir(), DataDir: filepath.Join(home, "storages", rowID)}
}

// open opens a server that is never called, with ports in place of the usual ones.
func open(t *testing.T, host *bridge.Host, s settings, ports ...int) (*server, error) {
	opened, err := openServer(t.Context(), host, defaultRow(), func() settings { return s }, ports)
	if err == nil {
		t.Cleanup(func() { _ = opened.app.Run(t.Context(), func() error { return context.Canceled }) })
	}
	return opened, err
}

func takenPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

func TestTheFirstFreePortIsTakenUnlessOneIsSet(t *testing.T) {
	check.Is(t, usualPorts, []int{8092, 8093, 8094})
	first, second, host, s := takenPort(t), takenPort(t), newHost(t), defaultSettings()
	_, err := open(t, host, s, first, second)
	check.Contains(t, err.Error(), "set port or host")

	s.Port = &first
	_, err = open(t, host, s, 0)
	check.Contains(t, err.Error(), strconv.Itoa(first))

	s.Port, s.Host = nil, ""
	opened, err := open(t, host, s, first, 0, second)
	check.OK(t, err)
	check.Contains(t, opened.app.URL(), "http://127.0.0.1:")
	check.Is(t, s.host(), defaultHost)
}

func TestASecondDSHOnOneStoreIsToldWhatToSet(t *testing.T) {
	host, s := newHost(t), defaultSettings()
	_, err := open(t, host, s, 0)
	check.OK(t, err)
	_, err = open(t, host, s, 0)
	check.Contains(t, err.Error(), "a contextMapPath of its own")
	s.ContextMapPath = "second.json"
	_, err = open(t, host, s, 0)
	check.OK(t, err)
}

func TestTheStoreLivesBesideTheContextMap(t *testing.T) {
	host := newHost(t)
	user, err := os.UserHomeDir()
	check.OK(t, err)
	for path, want := range map[string]string{
		"":                 filepath.Join(host.Home, "storages", "a2a-context-map.store"),
		"maps/a.json":      filepath.Join(host.Cwd, "maps", "a.store"),
		"~/a.json":         filepath.Join(user, "a.store"),
		host.Home + "/no/": filepath.Join(host.Home, "no.store"),
	} {
		check.Is(t, settings{ContextMapPath: path}.storeDir(host), want)
	}
}

func TestFinishedTasksAreKeptUnlessTheRowSaysOtherwise(t *testing.T) {
	check.Is(t, defaultRow().retention(), 0)
	check.Is(t, rowConfig{RetentionDays: 30}.retention(), 720*time.Hour)
}

func TestValidate(t *testing.T) {
	for _, s := range []settings{{Host: "::"}, {Host: "[::1]"}, {Host: "box.lan"}, {AuthToken: " a b\n"}, {PublicURL: "https://a.example/dsh"}} {
		check.OK(t, s.Validate())
	}
	for field, s := range map[string]settings{"host": {Host: "0.0.0.0:80"}, "authToken": {AuthToken: "a\nb"}, "publicUrl": {PublicURL: "a.example"}} {
		check.Contains(t, s.Validate().Error(), field)
	}
}

func TestAnExposedServerNeedsALongToken(t *testing.T) {
	short, long := strings.Repeat("x", 15), strings.Repeat("x", 16)
	for _, s := range []settings{{Host: "0.0.0.0"}, {Host: "::"}, {Host: "box.lan"}, {PublicURL: "https://a.example"}} {
		s.AuthToken = short + " "
		check.Contains(t, s.Validate().Error(), "authToken needs at least 16 characters")
		s.AuthToken = long
		check.OK(t, s.Validate())
	}
	for _, host := range []string{"", "localhost", "[::1]", "127.0.0.2"} {
		check.OK(t, settings{Host: host, AuthToken: "x"}.Validate())
	}

	// Taking publicUrl away closes nothing until a restart.
	opened, err := open(t, newHost(t), settings{PublicURL: "https://a.example", AuthToken: long}, 0)
	check.OK(t, err)
	text, _ := opened.tokenText(settings{AuthToken: short})
	check.Is(t, text, "")
	check.Contains(t, opened.tokenNote(settings{AuthToken: short}), "Nobody can call: authToken needs at least 16")
}
