package scope

import (
	"errors"
	"slices"
)

// maxSteps is about half a second of work.
const maxSteps = 50_000_000

// ErrTooCostly says that a [Budget] is spent.
var ErrTooCostly = errors.New("there are too many paths and globs to compare; name folders instead of files, and use fewer and shorter globs")

// Budget bounds the work of a series of comparisons, which is the product of their
// two sides. Its methods are those of [Scope]. Once it is spent they give the
// cautious answer at once: nothing is allowed or contained, and all matches and touches.
//
// The zero value is a full budget, and nil has no bound. It is for one goroutine.
type Budget struct{ steps int }

var unbounded *Budget

// Err returns [ErrTooCostly] if any answer may have been the cautious one.
func (b *Budget) Err() error {
	if b.spent() {
		return ErrTooCostly
	}
	return nil
}

func (b *Budget) spent() bool { return b != nil && b.steps > maxSteps }

// spend reports whether the work may go on.
func (b *Budget) spend(steps int) bool {
	if b != nil && !b.spent() {
		b.steps += steps
	}
	return !b.spent()
}

// some reports whether an entry of s passes a test, and stops when b is spent.
func (b *Budget) some(s Scope, test func(*entry) bool) bool {
	for i := range s.entries {
		if e := &s.entries[i]; !b.spend(2 + len(e.text)/128) {
			break
		} else if test(e) {
			return true
		}
	}
	return false
}

// Allows is [Scope.Allows].
func (b *Budget) Allows(s Scope, path string) bool {
	name, err := Relative("", path)
	return err == nil && b.Matches(s, name) && !b.spent() && !reserved(name)
}

// Matches is [Scope.Matches].
func (b *Budget) Matches(s Scope, name string) bool {
	if b.spent() {
		return true
	}
	folded := &subject{name: fold(name), budget: b}
	return b.some(s, func(e *entry) bool { return e.folded.matches(folded) }) || b.spent()
}

// Touches is [Scope.Touches].
func (b *Budget) Touches(s, other Scope) bool {
	return b.some(other, func(theirs *entry) bool {
		return b.some(s, func(e *entry) bool { return e.touches(theirs, b) })
	}) || b.spent()
}

// Contains is [Scope.Contains].
func (b *Budget) Contains(s, other Scope) bool {
	return !slices.ContainsFunc(other.entries, func(inner entry) bool {
		return !b.some(s, func(e *entry) bool { return e.contains(&inner, b) })
	})
}
