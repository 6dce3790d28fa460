package profile

import "testing"

// Adding a row to any patch file, and taking it out, keeps the user's own rows.
func FuzzPatch(f *testing.F) {
	for _, seed := range []string{"", "# none\n[]\n", "- id: a\r\n  config: {b: 1}\r\n", "[{id: a}]", "- &r {id: 中}\n- *r\n...\n", "- a: |\n   text", "!!seq []"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const id = "the-added-row"
		p, err := parsePatch(file{text: text})
		if err != nil {
			return
		}
		before := *p
		if p.addRow(id) != nil {
			return
		}
		if saved := p.reparse(p.text); saved == nil || !saved.isPlusRow(&before, id) {
			t.Fatalf("with the row it is %q", p.text)
		}
		if p.removeRow(id) && len(p.rows()) != len(before.rows()) {
			t.Fatalf("without the row it is %q", p.text)
		}
	})
}
