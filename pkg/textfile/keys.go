package textfile

import (
	"fmt"
	"reflect"
	"strings"
)

// Keys lists the JSON keys of a struct, with those of the structs that it embeds.
func Keys[Struct any]() []string {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Struct]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// DidYouMean returns an ending for a message about an unknown key, such as
// `; did you mean "agents"?`. It is "" if no known key is near.
func DidYouMean(key string, known []string) string {
	typed := fold(key)
	ending, least := "", min(len(typed)/3, 3)+1
	for _, candidate := range known {
		meant := fold(candidate)
		if len(typed) >= len(meant)+least { // so a huge key costs nothing more
			continue
		}
		if n := edits(typed, meant); n < least {
			ending, least = fmt.Sprintf("; did you mean %q?", candidate), n
		}
	}
	return ending
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes publicURL, public-url and public_url the same.
func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

// edits counts the letters to add, drop, change or swap to make b of a.
func edits(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
