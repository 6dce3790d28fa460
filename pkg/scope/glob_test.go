package scope

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

var globToken = regexp.MustCompile(`/(?:\*\*/)+|\*+|\?|\[[^\]/]+\]|[^/*?\[]+|[/\[]`)

// expressionOf gives a glob's meaning in the plainest way, which is too slow for use.
func expressionOf(g *glob) *regexp.Regexp {
	expr := globToken.ReplaceAllStringFunc(g.body, func(token string) string {
		switch {
		case strings.HasPrefix(token, "/*"):
			return "/(?:.*/)?"
		case token[0] == '*':
			return ".*"
		case token == "?":
			return "."
		}
		if class := "[" + strings.ReplaceAll(token[1:], "[", `\[`); token[0] == '[' && check.Err(regexp.Compile(class)) == nil {
			return "(?:" + class + "|" + regexp.QuoteMeta(token) + ")"
		}
		return regexp.QuoteMeta(token)
	})
	if g.below {
		expr += "(?:/.*)?"
	}
	if g.ignoreCase {
		expr = "(?i)" + expr
	}
	return regexp.MustCompile("(?s)^" + expr + "$")
}

func TestAGlobMatchesAsItsExpressionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	plain := []string{"a", "a", "b", "A", "/", "/", "é", "É", "\u212a", "-", "[", "]", "^", "[ab]", strings.Repeat("a", 63)}
	wild := slices.Concat(plain, []string{"*", "*", "*", "?", "?", "/**/", "[^a]", "[a-k]", "[b-a]", "[é-]", "[^]"})
	draw := func(parts []string) (text string) {
		for range 1 + random.IntN(5) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	matched := 0
	for range 1000 {
		g := newGlob(draw(wild), random.IntN(2) == 0, random.IntN(2) == 0)
		expr := expressionOf(g)
		for range 40 {
			name := draw(plain)
			if g.ignoreCase {
				name = fold(name)
			}
			if got := g.matches(&subject{name: name}); got != expr.MatchString(name) {
				t.Fatalf("%+v matches %q: %t, unlike %s", g, name, got, expr)
			} else if got {
				matched++
			}
		}
	}
	if matched < 1000 {
		t.Fatalf("only %d names matched", matched)
	}
}

func TestTheWorstGlobsCostLittleMoreThanThePath(t *testing.T) {
	path := strings.Repeat("a", 4000)
	for _, unit := range []string{"*a", "?", "a", "[^b]", "[a]*"} {
		var b Budget
		if b.Matches(of("*"+strings.Repeat(unit, 1000/len(unit))+"[b]*"), path) || b.steps > 10*len(path) {
			t.Errorf("a glob of %q matched, or took %d steps", unit, b.steps)
		}
	}
}

func numbered(n int, format string) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func TestABudgetCoversLargeOrdinaryWork(t *testing.T) {
	var b Budget
	s := of(slices.Concat(numbered(100, "pkg/p%d/"), numbered(50, "pkg/*/gen%d/*.go"), numbered(56, "**/auth%d/**"), numbered(50, "internal/*/billing%d/**"))...)
	for _, path := range numbered(1000, "internal/server/handlers/file%d.go") {
		if b.Matches(s, path) {
			t.Fatalf("%s matches: %v", path, b.Err())
		}
	}
	if b.steps > maxSteps/20 {
		t.Errorf("1,000 paths took %d steps, so the 20,000 of a step would not fit", b.steps)
	}
}

func TestASpentBudgetGivesTheCautiousAnswer(t *testing.T) {
	globs, files := of(numbered(100, strings.Repeat("*a", 500)+"b%d*")...), of(numbered(100, strings.Repeat("a", 1000)+"%d")...)
	b := Budget{steps: maxSteps - 100_000}
	if !b.Touches(globs, files) || b.steps > maxSteps+10_000 {
		t.Errorf("the scopes do not touch, or the work went on for %d steps", b.steps-maxSteps)
	}
	check.Fails(t, b.Err(), ErrTooCostly)
	if all := of("**"); b.Allows(all, "a") || b.Contains(all, files) || !b.Matches(files, "a") {
		t.Error("a spent budget permits, or does not protect")
	}
}
