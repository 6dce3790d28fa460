package action

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Plain text splits as strings.Fields does, and any words survive being quoted.
func FuzzSplitWords(f *testing.F) {
	for _, seed := range []string{`dispatch --to a "two words"`, `'it'\''s' C:\dir\ x`, `"open`, "你好\u3000世界", `'' \`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		texts := func(line string) (all []string, err error) {
			words, err := splitWords(line)
			for _, w := range words {
				all = append(all, w.text)
			}
			return all, err
		}
		got, err := texts(typed)
		if utf8.ValidString(typed) && !strings.ContainsAny(typed, quoting) && (err != nil || !slices.Equal(got, strings.Fields(typed))) {
			t.Fatalf("plain text gave %q, %v", got, err)
		}
		var quoted string
		for _, text := range got {
			quoted += " '" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		}
		if again, err := texts(quoted); err != nil || !slices.Equal(again, got) {
			t.Fatalf("%s gave %q, %v, want %q", quoted, again, err, got)
		}
	})
}

// A line that a verb accepts sets only that verb's parameters.
func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{`dispatch --to a fix it`, `dispatch --to`, `run "--mode" x`, `cancel a b`, `nodes x`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		words, _ := splitWords(typed)
		if len(words) == 0 {
			return
		}
		if e, found := inCommand.find(dashed(words[0].text)); found {
			args, _ := e.parse(words[1:])
			for key := range args {
				if !slices.Contains(parameters(e.input), key) {
					t.Fatalf("%s has no parameter %q", e.verb(), key)
				}
			}
		}
	})
}

// Wherever a stream is cut, nothing that steers a terminal comes out.
func FuzzSanitize(f *testing.F) {
	for _, seed := range []string{"plain\n\t中文", "\x1b[31mred\x1b[0m", "\x1b]0;title\a", "\xc2\x9b2J", "a\u202eb\r", "\x1b"} {
		f.Add(seed, uint(1))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		cut %= uint(len(text) + 1)
		clean := Sanitize(text[:cut]) + Sanitize(text[cut:])
		steers := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' }
		if !utf8.ValidString(clean) || strings.ContainsFunc(clean, steers) || Sanitize(clean) != clean {
			t.Fatalf("got %q", clean)
		}
	})
}
