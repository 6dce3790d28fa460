package firstrun_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/cmd/internal/firstrun"
	"github.com/agora/agora/pkg/testkit/check"
)

type brokenServer struct{ reading, writing error }

func (s brokenServer) HasUser(context.Context) (bool, error)     { return false, s.reading }
func (s brokenServer) SetupCode(context.Context) (string, error) { return "unstored", s.writing }

func TestNoErrorOfTheStoreFailsAStart(t *testing.T) {
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	for _, server := range []brokenServer{{reading: errors.New("cannot read")}, {writing: errors.New("cannot write")}} {
		r, w, err := os.Pipe()
		check.OK(t, err)
		os.Stdout = w
		check.OK(t, errors.Join(firstrun.Announce(t.Context(), new(cli.Globals), server, firstrun.Banner{Text: "running"}), w.Close()))
		printed := string(check.Must(io.ReadAll(r)))
		check.OK(t, r.Close())
		if check.Contains(t, printed, "running", "dashboard users add NAME"); strings.Contains(printed, "setup#") {
			t.Errorf("a link that cannot work was printed:\n%s", printed)
		}
	}
}
