package coord

import "testing"

// A scorecard cursor that is accepted names one place.
func FuzzPlace(f *testing.F) {
	for _, seed := range []string{"", place{3, "dsh:n:a", "审查"}.cursor(), "bnVsbA", "!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		if p, err := parsePlace(cursor); err == nil {
			if again, err := parsePlace(p.cursor()); err != nil || again != p {
				t.Fatalf("%+v came back as %+v, %v", p, again, err)
			}
		}
	})
}
