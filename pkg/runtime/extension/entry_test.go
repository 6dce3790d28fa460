package extension

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

func TestEntryAsPeopleSaveIt(t *testing.T) {
	saved.Each(t, EntryFile, "{\n\"id\": \"e\",\n\"command\": [\"./问 候\"]}", func(t *testing.T, folder, _ string) {
		check.Is(t, check.Must(ReadEntry(os.DirFS(folder))).Command, []string{"./问 候"})
	})
}

func TestAMistakeInAnEntryHasItsLine(t *testing.T) {
	for member, want := range map[string]string{
		`"comand": []`:                     `comand is not a known field; did you mean "command"?`,
		`"acp_agents": [{"agentRef": ""}]`: `acp_agents.0.agentRef is not a known field; did you mean "agent_ref"?`,
		`"command": "sh x"`:                "command must be",
		`"id": "e",`:                       "not valid JSON: invalid character ',' at start of value; no comma",
		"\"command\": [\"caf\xe9\"]":       "not valid JSON: invalid UTF-8",
	} {
		check.Fails(t, check.Err(ReadEntry(folder(EntryFile, "{\n"+member+"\n}"))), ErrBadEntry, "line 2: "+want)
	}
}

func TestPackRefusesACommandThatCannotRun(t *testing.T) {
	for _, c := range []struct{ command, file, text, want string }{
		{`"sh", "./a.sh"`, "b.sh", "", "./a.sh, which is not in the package"},
		{`"sh", "./.env"`, ".env", "", "./.env, which is not in the package"},
		{`"sh", "./a.sh"`, "a.sh", "set -eu\r\n", "a.sh has Windows line ends"},
		{`"./a"`, "a", "#!/usr/bin/env node\r\n", "a has Windows line ends"},
		{`"node", "./a"`, "a", "#!/usr/bin/env node\r\n", ""},
		{`"./a"`, "a", "\x7fELF\r\n", ""},
		{`"node", "./lib/a"`, "lib/a.js", "", ""},
		{`"./a", "./state"`, "a", "", ""},
		{`"python3", "./a.py", "--log", "./a.log"`, "a.py", "", ""},
		{`"python3", "./", "./lib/", "./lib/../lib/a"`, "lib/a", "", ""},
	} {
		entry := strings.Replace(entryText, "{", `{"command": [`+c.command+`],`, 1)
		err := Pack(io.Discard, folder(EntryFile, entry, c.file, c.text))
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: Pack = %v, want %q", c.command, err, c.want)
		}
	}
}
