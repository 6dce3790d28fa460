package fit

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Text comes to fit, loses no half of a character, and is left alone if it fits already.
func FuzzShorten(f *testing.F) {
	for _, limit := range []int{0, 30, 37, 38, 51, 200} {
		f.Add(strings.Repeat("a😀é", 30), limit)
	}
	f.Fuzz(func(t *testing.T, text string, limit int) {
		limit = max(limit, 0)
		got := Shorten(text, limit)
		if Chars(got) > limit || (got == text) != (Chars(text) <= limit) || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestShares(t *testing.T) {
	for room, want := range map[int][]int{-1: {0, 0, 0}, 9: {3, 3, 3}, 50: {20, 10, 20}, 100: {60, 10, 30}, 1000: {100, 10, 30}} {
		if got := Shares(room, 100, 10, 30); !slices.Equal(got, want) {
			t.Errorf("%d is shared as %v, want %v", room, got, want)
		}
	}
}
