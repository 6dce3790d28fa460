// Package check holds the assertions that tests share. It imports nothing of
// ours, so any package's tests can use it.
package check

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Patience is how long a test waits for anything before it fails.
const Patience = 2 * time.Minute

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns v, and panics if there is an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Equal ends the test, with what and a diff, unless got is want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%.10000s", what, diff)
	}
}

// Is is [Equal] for a value that needs no name.
func Is[T any](t testing.TB, got, want T) {
	t.Helper()
	Equal(t, "the value", got, want)
}

// Err returns the error of a call that also has a value.
func Err[T any](_ T, err error) error { return err }

// Fails ends the test unless err is a want whose text has each of the parts.
func Fails(t testing.TB, err, want error, parts ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
	Refused(t, err, parts...)
}

// Refused ends the test unless there is an error whose text has each of the parts.
func Refused(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Contains ends the test unless text has each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	OK(t, err)
	return string(data)
}

// Write makes a private file, and the folders above it.
func Write(t testing.TB, path, text string) {
	t.Helper()
	OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	OK(t, os.WriteFile(path, []byte(text), 0o600))
}

// LiveHeap returns the bytes that the process holds on to.
func LiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Env returns a variable that the test needs, or skips it and says what to set it to.
func Env(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("set %s to %s", variable, what)
	}
	return value
}

// Eventually waits for something that gives no signal.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
