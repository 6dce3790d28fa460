// Package postgres runs a real PostgreSQL server for tests. It listens only on
// a socket in its own folder, so it needs no port.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrMissing says that this machine cannot run PostgreSQL.
var ErrMissing = errors.New("PostgreSQL is not installed (Debian: apt-get install postgresql)")

// Cluster is one PostgreSQL server with its data.
type Cluster struct {
	bin, dir string
	server   *exec.Cmd
	exited   chan struct{}
}

// findPrograms returns the folder of initdb, which Debian keeps off the PATH.
func findPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return "", ErrMissing
	}
	return filepath.Dir(slices.Max(found)), nil
}

// New makes and starts a cluster with default settings. The caller must Close it.
func New() (_ *Cluster, err error) {
	c := &Cluster{}
	if c.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	// Not under a test's folder: a socket's path is short, and the server may run as another user.
	if c.dir, err = os.MkdirTemp("", "agora-pg"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	initdb, err := c.command("initdb", "--no-sync", "--auth=trust", "--username=agora", "--encoding=UTF8", "--locale=C")
	if err != nil {
		return nil, err
	}
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return c, c.Start()
}

func (c *Cluster) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(c.bin, program), append([]string{"-D", filepath.Join(c.dir, "data")}, args...)...)
	cmd.Dir = c.dir
	return cmd, confine(cmd, c.dir)
}

// Start starts a stopped server and waits until it takes connections.
func (c *Cluster) Start() error {
	server, err := c.command("postgres", "-k", c.dir, "-c", "listen_addresses=")
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server.Stderr = log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	c.server, c.exited = server, exited
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	for timeout := time.After(time.Minute); ; {
		if err = Exec(c.url(""), "SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-exited:
		case <-timeout:
		}
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, text)
	}
}

// Crash stops the server at once, so that the next Start has to recover.
func (c *Cluster) Crash() {
	if c.server != nil {
		_ = c.server.Process.Signal(immediateShutdown)
		<-c.exited
		c.server = nil
	}
}

// Close stops the server and deletes its data.
func (c *Cluster) Close() {
	c.Crash()
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) url(schema string) string {
	query := url.Values{"host": {c.dir}, "port": {"5432"}, "sslmode": {"disable"}}
	if schema != "" {
		query.Set("search_path", schema)
		query.Set("application_name", schema)
	}
	return "postgres://agora@/postgres?" + query.Encode()
}

// NewDatabase returns the URL of an empty schema. Connections through it have
// the schema's name as their application_name.
func (c *Cluster) NewDatabase() (string, error) {
	schema := "test_" + strings.ToLower(rand.Text())
	return c.url(schema), Exec(c.url(""), "CREATE SCHEMA "+schema)
}

// Exec runs a script on a connection of its own.
func Exec(databaseURL, script string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, script)
	return err
}

func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// Own returns a cluster for one test, which may crash it, and an empty database
// in it. Without PostgreSQL it skips the test.
func Own(t testing.TB) (cluster *Cluster, databaseURL string) {
	t.Helper()
	cluster, err := New()
	check(t, err)
	t.Cleanup(cluster.Close)
	databaseURL, err = cluster.NewDatabase()
	check(t, err)
	return cluster, databaseURL
}

var (
	shared      *Cluster
	startShared = sync.OnceValue(func() (err error) {
		shared, err = New()
		return err
	})
)

// Database returns the URL of an empty database in a cluster that the package's
// tests share, so their TestMain must go through [Tests]. Without PostgreSQL it
// skips the test.
func Database(t testing.TB) string {
	t.Helper()
	check(t, startShared())
	databaseURL, err := shared.NewDatabase()
	check(t, err)
	return databaseURL
}

// Tests wraps a [testing.M]. Its Run method closes the shared cluster after the tests.
type Tests struct{ M *testing.M }

// Run runs the tests and returns their exit code.
func (r Tests) Run() int {
	code := r.M.Run()
	if shared != nil {
		shared.Close()
	}
	return code
}
