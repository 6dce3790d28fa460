package mend_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/mend"
)

// Text comes through whole when it is cut at every byte, or at every UTF-16 unit.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{"a世😀b", `\ud83d`, "\\😀\"\n", "\xff世\xe4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = mend.Text(text)
		var bytes, units []string
		for _, b := range []byte(text) {
			if b < 0x80 {
				bytes = append(bytes, fmt.Sprintf(`\u%04x`, b))
			} else {
				bytes = append(bytes, string([]byte{b}))
			}
		}
		for _, unit := range utf16.Encode([]rune(text)) {
			units = append(units, fmt.Sprintf(`\u%04X`, unit))
		}
		for _, pieces := range [][]string{bytes, units} {
			var stream mend.Stream
			var got strings.Builder
			for _, piece := range pieces {
				got.WriteString(stream.Next(gjson.Parse(`"` + piece + `"`)))
			}
			if got.String() != text {
				t.Errorf("%q gave %q", pieces, &got)
			}
		}
	})
}
