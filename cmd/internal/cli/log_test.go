package cli

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestRepeatsAreCountedAtExit(t *testing.T) {
	log := check.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	defer slog.SetDefault(slog.Default())
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = log
	root := &cobra.Command{Run: func(*cobra.Command, []string) {
		for i := range 8 {
			Logger().Warn("down", "try", i)
		}
	}}
	root.SetArgs([]string{})
	Execute(root, nil)
	check.Contains(t, string(check.Must(os.ReadFile(log.Name()))), "try=7 repeats=3")
}
