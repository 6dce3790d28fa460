// Package fit makes text and data fit a prompt. Sizes are in the chars of
// [agora.MaxPromptChars].
package fit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
)

// Chars measures s as [agora.MaxPromptChars] does.
func Chars(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Shorten fits s into limit chars by taking out its middle, and says so there.
// The ends are where a request and a conclusion usually stand.
func Shorten(s string, limit int) string {
	const notice = "\n[... %d characters left out ...]\n"
	total := Chars(s)
	if total <= limit {
		return s
	}
	keep := limit - len(fmt.Sprintf(notice, total))
	if keep < 0 {
		return ""
	}
	head, tail, kept := 0, len(s), 0
	for {
		r, n := utf8.DecodeRuneInString(s[head:])
		if kept+utf16.RuneLen(r) > keep/2 {
			break
		}
		head, kept = head+n, kept+utf16.RuneLen(r)
	}
	for {
		r, n := utf8.DecodeLastRuneInString(s[:tail])
		if kept+utf16.RuneLen(r) > keep {
			break
		}
		tail, kept = tail-n, kept+utf16.RuneLen(r)
	}
	return s[:head] + fmt.Sprintf(notice, total-kept) + s[tail:]
}

// Shares divides room evenly. What one does not want goes to the others.
func Shares(room int, wants ...int) []int {
	most := max(room, 0)
	for i, want := range slices.Sorted(slices.Values(wants)) {
		if even := max(room, 0) / (len(wants) - i); want > even {
			most = even
			break
		}
		room -= want
	}
	given := make([]int, len(wants))
	for i, want := range wants {
		given[i] = min(want, most)
	}
	return given
}

// JSON returns v as one line of JSON in which no tag can open or close.
func JSON(v any) string {
	data, err := agora.EncodeJSON(v)
	if err != nil {
		panic(err) // only strings, numbers and objects that were decoded before
	}
	return strings.ReplaceAll(string(data), "<", `\u003c`)
}

// Items returns the items that fit, each of them whole, in room chars of [JSON].
// An item that is too large does not keep out those after it.
func Items[T any](items []T, room int) []T {
	var kept []T
	for _, item := range items {
		if size := Chars(JSON(item)) + len(","); size <= room {
			kept, room = append(kept, item), room-size
		}
	}
	return kept
}
