package dashboard_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestShell(t *testing.T) {
	s := startSite(t)
	page := s.open(agora.RoleAdmin, "nowhere")
	page.Await(`//h1[.="Not found"]`)
	page.Shot("missing")
	page.Audit()
}
