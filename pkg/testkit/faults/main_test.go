//go:build unix

package faults

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so all of them can run at once.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(proc.Main(postgres.Tests{M: m}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls for what many goroutines and processes may bring about.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	poll, deadline := time.Tick(10*time.Millisecond), time.After(proc.Patience)
	for !done() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
