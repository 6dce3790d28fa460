// Package script is what the benchmark's agents do, whichever server runs them.
// The prompt chooses: [Hold], one made by [Stream], or any other, which is
// repeated. peers/a2ajs/server.mjs does the same in JavaScript.
package script

import (
	"iter"
	"strconv"
	"strings"
)

// Hold is the prompt of a task that never ends and says nothing.
const Hold = "hold"

// ChunkBytes is the length of every chunk.
const ChunkBytes = 40

// Stream returns the prompt for count chunks. Each starts with the tag, which
// is one word of up to 30 bytes.
func Stream(count int, tag string) string { return "stream " + strconv.Itoa(count) + " " + tag }

// Chunks returns the chunks that a prompt asks for, no two alike, and whether it asks for any.
func Chunks(prompt string) (iter.Seq[string], bool) {
	rest, ok := strings.CutPrefix(prompt, "stream ")
	number, tag, _ := strings.Cut(rest, " ")
	count, err := strconv.Atoi(number)
	if !ok || err != nil {
		return nil, false
	}
	padded := tag + strings.Repeat(".", ChunkBytes)
	return func(yield func(string) bool) {
		for i := range count {
			place := strconv.Itoa(i)
			if !yield(padded[:ChunkBytes-len(place)] + place) {
				return
			}
		}
	}, true
}
