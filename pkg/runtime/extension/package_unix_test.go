//go:build unix

package extension

import (
	"bytes"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestAnExtensionsBrokenTextIsMended(t *testing.T) {
	p := check.Must(Unpack(bytes.NewReader(packed(t, folder())), t.TempDir()))
	defer p.Close()
	p.Command = []string{"sh", "-s"}
	const broken, mended = `{ printf 'a\377\344\270'; sleep 0.02; printf '\226'; }`, "a\uFFFD世"
	check.Contains(t, check.Must(p.Execute(t.Context(), "a", broken)), mended)
	check.Contains(t, check.Err(p.Execute(t.Context(), "a", broken+" >&2; exit 1")).Error(), mended)
}
