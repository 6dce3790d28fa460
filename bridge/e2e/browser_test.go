//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/dsh"
)

const saveButton = `//*[@class="bridge-card"]//button[.="Save"]`

func input(key string) string { return row(key) + "//*[@name]" }

func row(key string) string { return fmt.Sprintf(`//*[@data-key=%q]`, key) }

func testCardAndPanel(t *testing.T, web *dsh.Web) {
	web.SkipWelcome(t)
	p := browser.Open(t, web.URL)
	p.Click(`//button[.="Settings"]`)
	p.Click(`//button[.="Fixture page"]`)
	p.Await(`//*[@id="fixture-panel"][.="Hello from Go"]`)

	p.Click(`//button[.="Plugins"]`)
	p.Click(`//*[@class="bridge-card"]//summary`)
	p.Await(row("region") + `[contains(., "Set by FIXTURE_REGION")]//input[@disabled][@value="north"]`)
	p.Await(row("token") + `[contains(., "Callers send it as a bearer token.")]`)

	p.Type(input("port"), "<b>")
	p.Click(saveButton)
	p.Await(`//*[@role="alert"][.="port: got string, want integer"]`)

	p.Type(input("port"), "7001")
	p.Type(input("token"), "typed-secret")
	p.Type(input("verbose"), "t")
	p.Type(input("tags"), `["x"]`)
	p.Click(saveButton)
	awaitLog(t, web, `Port:7001 Preset:standard Token:typed-secret Region:north Verbose:true Tags:\[x\]`)
	p.Await(row("port") + `[contains(., "Overridden")][contains(., "Applies on restart")]`)
	p.Await(row("token") + `[contains(., "Overridden")]//input[@value=""]`)
	if strings.Contains(p.HTML(), "-secret") {
		t.Error("the page still holds a secret")
	}

	p.Click(row("port") + `//button[.="Clear override"]`)
	p.Await(row("port") + `[not(contains(., "Overridden"))][contains(., "Restart DSH to apply")]//input[@value="7000"]`)
	p.Screenshot(`//*[@class="bridge-card"]`, "card.png")
}
