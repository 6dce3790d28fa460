//go:build unix

package proc

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
)

// AddUser adds the role's user to a store that exists, for [testkit.SignIn].
// The admin must come first. Flags such as --db are passed on.
func (m Machine) AddUser(role agora.Role, flags ...string) {
	m.t.Helper()
	cmd := m.Command(slices.Concat([]string{"agora", "dashboard", "users", "add", string(role), "--role", string(role)}, flags)...)
	cmd.Stdin = strings.NewReader(strings.Repeat(testkit.Password+"\n", 2))
	Start(m.t, cmd).Exits(0)
}
