//go:build unix

package firstrun_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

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
		r, w, err := pty.Open()
		check.OK(t, err)
		os.Stdout = w
		check.OK(t, firstrun.Announce(t.Context(), new(cli.Globals), server, firstrun.Banner{Text: "running"}))
		check.Must(w.WriteString("\a"))
		printed := check.Must(bufio.NewReader(r).ReadString('\a'))
		check.OK(t, errors.Join(r.Close(), w.Close()))
		if check.Contains(t, printed, "running", "dashboard users add NAME"); strings.Contains(printed, "setup#") {
			t.Errorf("a link that cannot work was printed:\n%s", printed)
		}
	}
}
