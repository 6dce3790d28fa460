//go:build unix

package faults

import (
	"flag"
	"os"
	"testing"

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
