package profile

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
)

const addedRow = "- id: demo # its settings go under config\n  config:"

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// patchCases are files before and after an install. Uninstalling gives back the first.
var patchCases = map[string]struct{ before, after string }{
	"as DSH makes it":      {"# Your rows\n[]\n", "# Your rows\n" + addedRow + "\n"},
	"no last newline":      {"[]", addedRow},
	"comment after []":     {"[] # none []\n# end\n", addedRow + " # none []\n# end\n"},
	"[] on two lines":      {"[\n]\n", "[{id: demo, config: {}}\n]\n"},
	"[] after ---":         {"--- []\n", "--- [{id: demo, config: {}}]\n"},
	"rows and comments":    {"# a\n-   id: 'a'   # b\n\n\n# c\n", "# a\n-   id: 'a'   # b\n\n\n# c\n" + addedRow + "\n"},
	"rows, no newline":     {"- id: a # b", "- id: a # b\n" + addedRow},
	"indented":             {"  - id: a\n", "  - id: a\n  - id: demo # its settings go under config\n    config:\n"},
	"dash alone":           {"-\n  id: a\n", "-\n  id: a\n" + addedRow + "\n"},
	"comment after dash":   {"- # a-b\n  id: a\n", "- # a-b\n  id: a\n" + addedRow + "\n"},
	"CRLF":                 {crlf("# a\n- id: a\n"), crlf("# a\n- id: a\n" + addedRow + "\n")},
	"CR":                   {"- id: a\r", "- id: a\r" + strings.ReplaceAll(addedRow, "\n", "\r") + "\r"},
	"byte-order mark":      {"\ufeff[]\n", "\ufeff" + addedRow + "\n"},
	"Latin-1":              {"# caf\xe9\xe9\n[{id: a}]\n", "# caf\xe9\xe9\n[{id: demo, config: {}}, {id: a}]\n"},
	"flow":                 {"# 中文\n[ {id: a},\n  {id: b}, # c\n]\n", "# 中文\n[ {id: demo, config: {}}, {id: a},\n  {id: b}, # c\n]\n"},
	"JSON":                 {`[{"id": "a"}]`, `[{id: demo, config: {}}, {"id": "a"}]`},
	"tags and anchors":     {"- &a {id: a, config: {x: !!js process.env.X, y: !own z}}\n- *a\n", "- &a {id: a, config: {x: !!js process.env.X, y: !own z}}\n- *a\n" + addedRow + "\n"},
	"end of document":      {"---\n- id: a\n...\n", "---\n" + addedRow + "\n- id: a\n...\n"},
	"ends in a text":       {"- id: a\n  config: |\n    b", addedRow + "\n- id: a\n  config: |\n    b"},
	"our id, but not ours": {"# - id: demo\n- id: a\n  config: {id: demo}\n", "# - id: demo\n- id: a\n  config: {id: demo}\n" + addedRow + "\n"},
	"the user's own row":   {"- id: \"demo\"\n  config: {a: 1}\n", "- id: \"demo\"\n  config: {a: 1}\n"},
	"the user's empty row": {"- id: demo\n  config:\n", "- id: demo\n  config:\n"},
}

func TestInstallChangesOnlyItsRow(t *testing.T) {
	for name, c := range patchCases {
		t.Run(name, func(t *testing.T) {
			p := newProfile(t)
			check.Write(t, p.PatchPath(), c.before)
			for range 2 {
				install(t, p)
				check.Is(t, check.Read(t, p.PatchPath()), c.after)
			}
			uninstall(t, p)
			check.Is(t, check.Read(t, p.PatchPath()), c.before)
		})
	}
}

func TestAFileWithNoListGetsOne(t *testing.T) {
	for _, before := range []string{"", "\n", "# nothing yet\n", "---\n"} {
		p := newProfile(t)
		check.Write(t, p.PatchPath(), before)
		install(t, p)
		check.Is(t, check.Read(t, p.PatchPath()), before+addedRow+"\n")
		uninstall(t, p)
		check.Is(t, check.Read(t, p.PatchPath()), before+"[]\n")
	}
}

func TestPatchAsPeopleSaveIt(t *testing.T) {
	saved.Each(t, Profile{Name: "web"}.PatchPath(), "# 中文\n- id: demo\n  config:\n    url: 你 好", func(t *testing.T, folder, _ string) {
		p := Profile{Home: folder, Name: "web"}
		install(t, p)
		state := inspect(t, p)
		check.Is(t, []any{state.Row.Line, state.Row.Setting("url"), len(state.Problems)}, []any{2, "你 好", 0})
	})
}

func TestUTF16BecomesWhatDSHCanRead(t *testing.T) {
	p := newProfile(t)
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf("# 中文\n- id: a\n"))
	check.OK(t, err)
	check.Write(t, p.PatchPath(), saved)
	check.Contains(t, inspect(t, p).Problems[0].Message, "UTF-16")
	install(t, p)
	check.Is(t, check.Read(t, p.PatchPath()), crlf("# 中文\n- id: a\n"+addedRow+"\n"))
}

func TestTheHomesRowsAreMendedAsTheProfilesAre(t *testing.T) {
	inUTF16 := check.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("# 中文\n- id: demo\n"))
	for saved, want := range map[string]string{inUTF16: "# 中文\n- id: demo\n", "# none\n": "# none\n[]\n", "": "[]\n"} {
		p := newProfile(t)
		shared := filepath.Join(p.Home, patchName)
		check.Write(t, shared, saved)
		install(t, p)
		check.Is(t, check.Read(t, shared), want)
		check.Is(t, inspect(t, p).Problems, nil)
	}
	p := newProfile(t)
	install(t, p)
	check.Is(t, exists(filepath.Join(p.Home, patchName)), false)
}

func TestUninstallKeepsWhatTheUserWrote(t *testing.T) {
	for name, c := range map[string]struct{ edited, want string }{
		"a setting":         {edited: addedRow + "\n    token: x\n"},
		"a key":             {edited: addedRow + "\n  disabled: true\n"},
		"a setting in flow": {edited: "[{id: demo, config: {token: x}}]\n"},
		"a comment":         {addedRow + "\n    # token: x\n", "[]\n    # token: x\n"},
		"other rows":        {"- id: a\n" + addedRow + "\n- id: b\n", "- id: a\n- id: b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProfile(t)
			install(t, p)
			check.Write(t, p.PatchPath(), c.edited)
			kept := c.want == ""
			if kept {
				c.want = c.edited
			}
			check.Is(t, uninstall(t, p).KeptRow != nil, kept)
			check.Is(t, check.Read(t, p.PatchPath()), c.want)
		})
	}
}

func TestAMalformedFileIsNamedAndNothingChanges(t *testing.T) {
	for _, c := range []struct {
		file, text string
		line       int
		cause      string
	}{
		{patchName, "- id: a\n  config:\n\tb: 1\n", 3, "cannot start any token; indent with spaces"},
		{patchName, "- id: a\n-\x00 \x00", 2, "save it as UTF-8"},
		{patchName, "# a\n- id: a\n  config: {b: 1\n- id: c\n", 4, "starts on line 3"},
		{patchName, "- id: a\n   config: 1\n", 2, "mapping values"},
		{patchName, "[]\n- id: a\n", 2, "document"},
		{patchName, "# a\nid: a\n", 2, "must be a list"},
		{patchName, "- id: a\n- b\n", 2, "must have keys"},
		{patchName, "- id: a\n  config:\n    b: 1\n    b: 2\n", 4, `"b" is given twice`},
		{patchName, "- id: a\n---\n- id: b\n", 2, "second YAML document"},
		{patchName, "- id: a\n- *b\n", 2, "anchor"},
		{manifestName, "{\n  \"a\": 1,\n}\n", 3, "invalid character"},
		{manifestName, "{\n\"dsh\": {\"profile\": {\"bundles\": \"a\"}}}", 2, "dsh.profile.bundles"},
		{manifestName, "[]", 1, "JSON object"},
		{manifestName, "", 1, "unexpected end"},
	} {
		p := newProfile(t)
		check.Write(t, p.path(c.file), c.text)
		before := snapshot(t, p.Home)
		_, installErr := p.Install(demo(), program)
		_, uninstallErr := p.Uninstall(demo().Plugin)
		for _, err := range []error{installErr, uninstallErr} {
			fault, ok := errors.AsType[*FileError](err)
			if !ok || fault.Path != p.path(c.file) || fault.Line != c.line || !strings.Contains(fault.Cause, c.cause) {
				t.Errorf("%q gave %v, want line %d and %q", c.text, err, c.line, c.cause)
			}
		}
		check.Is(t, snapshot(t, p.Home), before)
	}
}

func TestAnyRowsSurviveAddingAndRemoving(t *testing.T) {
	pieces := []string{
		"- id: a\n", "- {id: b}\n", "# - é [] #\n", "\n", "-\n  id: c\n", "- id: d\n  config: |+\n    - id: demo\n\n",
		"- id: e\n  config:\n  - x\n", "- id: f\n  config: \"two\n    lines\"\n", "- insert: [{id: g}]  # h\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := "- id: first\n"
		for range random.IntN(5) {
			piece := pieces[random.IntN(len(pieces))]
			text = []string{piece + text, text + piece}[random.IntN(2)]
		}
		text = []string{text, strings.TrimSuffix(text, "\n"), text + "...\n"}[random.IntN(3)]
		text = []string{text, crlf(text)}[random.IntN(2)]

		p, err := parsePatch(file{text: text})
		check.OK(t, err)
		count := len(p.rows())
		if err := p.addRow("demo"); err != nil || len(p.rows()) != count+1 {
			t.Fatalf("adding to %q gave %q: %v", text, p.text, err)
		}
		if !p.removeRow("demo") || p.text != text {
			t.Fatalf("%q came back as %q", text, p.text)
		}
	}
}
