//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

const noSettingsStore = "- {id: settings, disabled: true}"

// save posts a change as the card does, and returns the answer.
func save(t *testing.T, web *dsh.Web, change string, wantStatus int) string {
	t.Helper()
	status, text := fetch(t, "POST", web.URL+newFixture().SettingsPath(), change, "Content-Type", "application/json")
	if status != wantStatus {
		t.Fatalf("saving %s gave %d %s", change, status, text)
	}
	return text
}

func fieldOf(view, key string) string { return gjson.Get(view, `value.fields.#(key=="`+key+`")`).Raw }

func TestSettings(t *testing.T) {
	t.Parallel()
	host := install(t, "web", "{port: 7000, token: row-secret, region: row}")
	host.Setenv("FIXTURE_REGION=north")
	store, own := filepath.Join(host.Home, "settings.yaml"), filepath.Join(host.Home, "storages", "fixture", "settings.json")
	check.OK(t, os.WriteFile(store, []byte("fixture: {port: 7001, token: stored-secret}\n"), 0o600))
	web := host.Web()
	wantNoSecret := func(t *testing.T) {
		t.Helper()
		_, card := fetch(t, "GET", web.URL+newFixture().SettingsPath(), "")
		_, script := fetch(t, "GET", web.URL+"/plugins/dsh-fixture/client.js", "")
		described := web.Call(t, "settings.describe", object{}).Raw
		check.Contains(t, described, `"fixture"`)
		if all := card + script + described; strings.Contains(all, "-secret") {
			t.Errorf("a secret can reach the browser: %s", all)
		}
	}

	t.Run("SetupSeesEveryLayer", func(t *testing.T) {
		awaitLog(t, web, "settings: {Port:7001 Preset:standard Token:stored-secret Region:north ")
		check.Contains(t, web.Stderr.String(), "port 7001, greeting")
		wantNoSecret(t)
	})
	t.Run("SecretStaysOutOfDSHsStore", func(t *testing.T) {
		view := save(t, web, `{"set":{"token":"card-secret","preset":"code"}}`, http.StatusOK)
		awaitLog(t, web, "Preset:code Token:card-secret")
		check.Contains(t, fieldOf(view, "token"), `"isSet":true`, `"overridden":true`)
		if stored := string(check.Must(os.ReadFile(store))); strings.Contains(stored, "secret") || !strings.Contains(stored, "code") {
			t.Errorf("DSH's store holds %s", stored)
		}
		if mode := check.Must(os.Stat(own)).Mode(); mode != 0o600 {
			t.Errorf("the secret's file has mode %v", mode)
		}
		wantNoSecret(t)
	})
	t.Run("BlankKeepsASecretAndClearingFallsBack", func(t *testing.T) {
		save(t, web, `{"set":{"token":" ","port":7002}}`, http.StatusOK)
		awaitLog(t, web, "Port:7002 Preset:code Token:card-secret")
		view := save(t, web, `{"clear":["token","port"]}`, http.StatusOK)
		awaitLog(t, web, "Port:7000 Preset:code Token:row-secret")
		check.Contains(t, fieldOf(view, "port"), `"overridden":false`, `"pending":true`)
		wantNoSecret(t)
	})
	t.Run("InvalidChangeIsRefusedWhole", func(t *testing.T) {
		check.Contains(t, save(t, web, `{"set":{"verbose":true,"port":0}}`, http.StatusBadRequest), "port: minimum")
		check.Contains(t, save(t, web, `{"set":{"greeting":"x"}}`, http.StatusBadRequest), "is not a known key")
		check.Contains(t, fieldOf(save(t, web, `{}`, http.StatusOK), "verbose"), `"value":false`)
	})
	t.Run("EditsThroughDSHApplyUnlessInvalid", func(t *testing.T) {
		web.Call(t, "settings.update", object{"ns": "fixture", "patch": object{"port": "many", "tags": []string{"a"}, "region": "south"}})
		awaitLog(t, web, `Port:7000 Preset:code Token:row-secret Region:north Verbose:false Tags:\[a\]`)
		awaitLog(t, web, "the override of the setting port is ignored")
		check.Contains(t, fieldOf(save(t, web, `{}`, http.StatusOK), "port"), "This override is ignored", `"overridden":true`)
		save(t, web, `{"clear":["port","tags","preset","region"]}`, http.StatusOK)
	})
	t.Run("InBrowser", func(t *testing.T) { testCardAndPanel(t, web) })
}

func TestSettingsOnLaterHosts(t *testing.T) {
	t.Parallel()
	host := install(t, "web", "{port: 7000, token: old}")
	store := filepath.Join(host.Home, "settings.yaml")
	check.OK(t, os.WriteFile(store, []byte("fixture: {token: rotated}\n"), 0o600))
	host.Setenv(
		"NODE_OPTIONS=--import="+strconv.Quote(check.Must(filepath.Abs("testdata/later_settings.mjs"))),
		"LATER_SETTINGS_MODULE="+dsh.Installed(t, "@deepseek-ai/dsh-settings/lib/index.js"),
	)

	t.Run("InstallSection", func(t *testing.T) {
		host.Setenv("LATER_INSTALL_SECTION=1")
		web := host.Web()
		defer web.Kill()
		awaitLog(t, web, "settings: {Port:7000 Preset:standard Token:rotated ")
		web.Call(t, "settings.update", object{"ns": "fixture", "patch": object{"token": "again"}})
		awaitLog(t, web, "Token:again ")
		check.Contains(t, fieldOf(save(t, web, `{"set":{"preset":"code"}}`, http.StatusOK), "port"), `"overridden":false`)
		check.Contains(t, string(check.Must(os.ReadFile(store))), "code")
		if printed(web, "Token:old")() {
			t.Error("the row's token was in force for a moment")
		}
	})
	t.Run("NoSections", func(t *testing.T) {
		host.Setenv("LATER_INSTALL_SECTION=")
		web := host.Web()
		awaitLog(t, web, "settings: {Port:7000 Preset:standard Token:old ")
		check.Contains(t, save(t, web, `{"set":{"port":7001}}`, http.StatusOK), `"listed":false`)
		awaitLog(t, web, "settings: {Port:7001 ")
	})
}

func TestSettingsWithoutDSHsStore(t *testing.T) {
	t.Parallel()
	host := install(t, "web", "{port: 13}", noSettingsStore)
	web := host.Web()

	web.Stderr.Await("that port is taken")
	// The program is replaced after each failure, so a request can fall in a gap.
	check.Eventually(t, "the card says why the plugin is down", func() bool {
		_, view := fetch(t, "GET", web.URL+newFixture().SettingsPath(), "")
		return gjson.Get(view, "value.problem").Str == "that port is taken"
	})
	check.Eventually(t, "the card takes the correction", func() bool {
		_, view := fetch(t, "POST", web.URL+newFixture().SettingsPath(), `{"set":{"port":14,"token":"kept"}}`, "Content-Type", "application/json")
		return gjson.Get(view, "ok").Bool()
	})
	web.Stderr.Await(`(?s)set up: pid \d+, port 14.*Token:kept`)

	t.Run("InBrowser", func(t *testing.T) {
		page := browser.Open(t, web.URL)
		page.Click(`//button[.="Settings"]`)
		page.Click(`//button[.="Fixture"]`)
		page.Type(input("port"), "15")
		page.Click(saveButton)
		awaitLog(t, web, "settings: {Port:15 ")
	})
}
