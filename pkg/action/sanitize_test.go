package action_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/agora/agora/pkg/action"
)

func TestSanitize(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"PlainText":          {"héllo\t世界 👩‍💻\nשלום [31m", "héllo\t世界 👩‍💻\nשלום [31m"},
		"Colours":            {"\x1b[1;31mred\x1b[0m", "red"},
		"CursorAndScreen":    {"a\x1b[2J\x1b[?25l\x1bc\x1b(Bb", "ab"},
		"Title":              {"\x1b]0;title\aa", "a"},
		"Link":               {"\x1b]8;;file:///x\x1b\\text\x1b]8;;\x1b\\", "text"},
		"DeviceString":       {"\x1bPq#0\x1b\\a", "a"},
		"UnfinishedString":   {"\x1b]0;the rest\nstays\a", "]0;the rest\nstays"},
		"UnfinishedSequence": {"a\x1b[3", "a[3"},
		"Overwriting":        {"ok\rno\b\b\x00\x7f\r\n", "okno\n"},
		"EightBitControls":   {"\u009b2J\u009d", "2J"},
		"Direction":          {"a\u202eb\u2066c", "abc"},
		"BadUTF8":            {"a\x9b\xc2", "a\ufffd\ufffd"},
	} {
		if got := action.Sanitize(c.in); got != c.want {
			t.Errorf("%s: Sanitize(%q) = %q, want %q", name, c.in, got, c.want)
		}
	}
}

func TestSanitizeIsSafeChunkByChunk(t *testing.T) {
	pieces := []string{"\x1b", "[", "]", "31", ";", "m", "\a", "\\", "P", "\u009b", "\u202e", "\xc2", "\x9b", "é", "世", "\n", "\r", "a"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		var shown string
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			shown, rest = shown+action.Sanitize(rest[:n]), rest[n:]
		}
		if !safe(shown) || action.Sanitize(shown) != shown {
			t.Fatalf("%q in chunks shows as %q", text, shown)
		}
	}
}

func safe(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return r == '\u202e' || (unicode.IsControl(r) && r != '\n' && r != '\t')
	})
}
