//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/proc"
)

// timer is an agent that finds, with evidence, that a cold start takes $1.
const timer = `cat > /dev/null
echo "I timed it at $1. <agora-evidence>{\"claims\":[{\"id\":\"c\",\"statement\":\"A cold start takes $1\",\"evidence_ids\":[\"e\"]}],
	\"evidence\":[{\"id\":\"e\",\"kind\":\"measurement\",\"label\":\"$2 runs\"}]}</agora-evidence>"`

// cleanUp has the puppet speak, wait for the test, and then ask before it goes on.
const cleanUp = `say Looking at the build folder.
until seen
ask {"sessionId":"s1","options":[{"kind":"allow_once","optionId":"yes"}],"toolCall":{"toolCallId":"c","kind":"execute","rawInput":{"command":"rm -r build"}}}`

func TestAFirstDayInTheDashboard(t *testing.T) {
	t.Parallel()
	var chromium browser.Chromium
	t.Cleanup(chromium.Close)
	page := chromium.Tab(t)
	m := proc.NewMachine(t)
	m.WriteFile("timer.sh", timer)
	server := proc.StartOnTerminal(t, m.Command("agora", "start", puppetAgent("coder"), "--default-target=dsh:local:coder",
		"--agent=quick=exec:sh timer.sh 12ms 3", "--agent=slow=exec:sh timer.sh 15ms 2", "--agent=judge=exec:sh timer.sh 12ms 20"))
	link := server.Stdout.Await(`(http\S+/dashboard/setup#\S+)\r\n`)[1]

	enter := func(p browser.Page, name string, passwordFields ...string) {
		p.Type(`//input[@name="username"]`, name)
		for _, field := range passwordFields {
			p.Type(`//input[@name="`+field+`"]`, testkit.Password)
		}
		p.Click(`//button[@type="submit"]`)
	}
	open := func(section, action string) {
		page.Click(`//nav/a[span="` + section + `"]`)
		page.Click(`//main//a[.="` + action + `"]`)
	}

	// The link makes one admin, even for a second tab that had its form open already.
	late := chromium.Tab(t)
	late.Go(link)
	late.Await(`//h1[.="Welcome to Agora"]`)
	page.Go(link)
	enter(page, "admin", "password", "again")
	page.Await(`//h1[.="Overview"]`)
	enter(late, "member", "password", "again")
	late.Await(`//form[h1="Sign in"][contains(., "already has an admin")]`)
	if list := users(t, m, 0, "list", testkit.Password); strings.Contains(list, "member") {
		t.Fatalf("the link worked twice:\n%s", list)
	}

	page.Click(`//button[@name="sign-out"]`)
	page.Await(`//h1[.="Sign in"]`)
	enter(page, "admin", "password")

	// The agent is still at work when its first words show, and cannot end until its call is allowed.
	open("Dispatches", "New dispatch")
	page.Await(`//textarea[@name="prompt"]`)
	browser.Eval[string](page, fmt.Sprintf(`document.querySelector('textarea').value = %q`, cleanUp)) // as if pasted
	page.Click(`//main//button[@type="submit"]`)
	const transcript, badge = `//section[header/h2="Transcript"]`, `//h1/following-sibling::*`
	page.Await(transcript + `[contains(., "Looking at the build folder.")]`)
	page.Await(badge + `[.="Running"]`)
	m.WriteFile("seen", "")
	page.Click(`//nav/a[span="Approvals"][span="1"]`)
	page.Await(`//h1[.="Approvals"]`)
	page.Click(`//article[contains(.//pre, "rm -r build")]//button[.="Allow"]`)
	page.Await(`//tr[contains(., "Allowed")][contains(., "admin")]`)
	browser.Eval[bool](page, `history.back(), true`)
	page.Await(transcript + `[contains(., "selected:yes")]`)
	page.Await(badge + `[.="Completed"]`)

	open("Runs", "New run")
	page.Type(`//textarea[@name="prompt"]`, "How long is a cold start?")
	for _, agent := range []string{"quick", "slow", "judge"} {
		page.Click(`//input[@value="dsh:local:` + agent + `"]`)
	}
	page.Type(`//select[@name="verifier_target_ref"]`, "dsh:local:judge")
	page.Click(`//button[.="Start run"]`)
	page.Await(`//section[header[h2="Answer"]//*="Verified"][contains(., "I timed it at 12ms.")][contains(., "20 runs")]`)
	page.Await(`//summary[contains(., "judge")][contains(., "Arbitrator")][contains(., "Completed")]`)
	page.Await(`//*[p="A cold start takes 12ms"][contains(., "3 runs")]/../*[p="A cold start takes 15ms"][contains(., "2 runs")]`)
	page.Await(`//div[.="Settled as A cold start takes 12ms"]`)
	page.Await(`//div[dt="Stop reason"][dd="Every member completed."]`)
	page.Shot("council")
}
