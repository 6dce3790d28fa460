package scope

import (
	"math/big"
	"strings"
	"unicode/utf8"
)

// anything stands for what a wildcard may match. No entry and no path has it.
const anything = "\x00"

type glob struct {
	body       string
	below      bool
	ignoreCase bool // it takes what fold returns
	// sample is the glob with anything in place of each wildcard.
	sample string
	// start and end are those of every name that it matches.
	start, end string
	// starsOnly says that no wildcard matches just one character.
	starsOnly bool
}

func newGlob(body string, below, ignoreCase bool) *glob {
	g := &glob{body: body, below: below, ignoreCase: ignoreCase, starsOnly: true}
	var sample strings.Builder
	for kind, text := range tokens(body) {
		switch kind {
		case plainText:
		case anyFolders:
			text = "/" + anything
		case anyText:
			text = anything
		case anyCharacter, classOrText:
			text, g.starsOnly = anything, false
		}
		sample.WriteString(text)
	}
	if g.sample = sample.String(); ignoreCase {
		g.sample = strings.Map(foldRune, g.sample)
	}
	if g.start, _, _ = strings.Cut(g.sample, anything); !below {
		g.end = g.sample[strings.LastIndex(g.sample, anything)+1:]
	}
	return g
}

// subject is a name to match. Its index is made for the first glob that needs one.
type subject struct {
	name   string
	budget *Budget
	length int               // in characters
	places map[rune]*big.Int // bit i is set if character i is that one
}

func (s *subject) index() {
	if s.places != nil {
		return
	}
	s.places = map[rune]*big.Int{}
	for _, r := range s.name {
		if s.places[r] == nil {
			s.places[r] = new(big.Int)
		}
		s.places[r].SetBit(s.places[r], s.length, 1)
		s.length++
	}
	s.budget.spend(4*s.length + len(s.places)*s.passCost())
}

// passCost is the steps of one pass over a set of places.
func (s *subject) passCost() int { return 4 + s.length/512 }

var one = big.NewInt(1)

// keep leaves those places of at where r is.
func (s *subject) keep(at *big.Int, r rune) *big.Int {
	if places := s.places[r]; places != nil {
		return at.And(at, places)
	}
	return at.SetUint64(0)
}

// hasTextIn reports whether the name has the glob's plain parts, in order. That turns
// most names away for a tenth of what matching them costs.
func (g *glob) hasTextIn(s *subject) bool {
	s.budget.spend(len(s.name) / 16)
	rest := s.name
	for text := range strings.SplitSeq(g.sample, anything) {
		_, after, found := strings.Cut(rest, text)
		if !s.budget.spend(1) || !found {
			return false
		}
		rest = after
	}
	return true
}

// matches follows all the places that the glob may have reached at once, as the bits
// of a number. So it never goes back, and a wildcard costs a 64th of the name's length.
func (g *glob) matches(s *subject) bool {
	if !strings.HasPrefix(s.name, g.start) || !strings.HasSuffix(s.name, g.end) || !g.hasTextIn(s) {
		return false
	}
	s.index()
	at, other := big.NewInt(1), new(big.Int)
	past := new(big.Int).Lsh(one, uint(s.length+1))
	take := func(at *big.Int, text string) {
		for _, r := range text {
			if g.ignoreCase {
				r = foldRune(r)
			}
			at.Lsh(s.keep(at, r), 1)
		}
	}
	// onwards sets z to every place from the first of at, which has one.
	onwards := func(z *big.Int) { z.Sub(past, z.Lsh(one, at.TrailingZeroBits())) }
	for kind, text := range tokens(g.body) {
		passes := utf8.RuneCountInString(text)
		switch kind {
		case plainText:
			take(at, text)
		case anyText:
			onwards(at)
		case anyCharacter:
			at.Lsh(at.SetBit(at, s.length, 0), 1)
		case anyFolders:
			if take(at, "/"); at.Sign() != 0 {
				onwards(other)
				take(other, "/")
				at.Or(at, other)
			}
		case classOrText:
			c, _ := classOf(text)
			other.SetUint64(0)
			for r, places := range s.places {
				if c.has(r, g.ignoreCase) {
					other.Or(other, places)
				}
			}
			passes += len(s.places) * (1 + len(c.ranges)/16)
			other.Lsh(other.And(other, at), 1)
			take(at, text)
			at.Or(at, other)
		}
		if !s.budget.spend(passes*s.passCost()) || at.Sign() == 0 {
			return false
		}
	}
	return at.Bit(s.length) == 1 || g.below && s.keep(at, '/').Sign() != 0
}
