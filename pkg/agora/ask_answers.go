package agora

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseAnswers reads text as the answers to questions. An answer is an option's
// label, its number, or both as [Ask.Prompt] shows them; for a multi-select, a
// list of those; or else the caller's own words. Several questions take one line
// each. Text that could mean two things is [ErrInvalid].
func ParseAnswers(questions []Question, text string) ([]Answer, error) {
	lines := []string{strings.TrimSpace(text)}
	if len(questions) != 1 {
		if lines = withoutNumbering(splitAny(text, "\n")); len(lines) != len(questions) {
			return nil, Invalidf("text", "must have one line for each of the %d questions, in order, but has %d", len(questions), len(lines))
		}
	}
	answers := make([]Answer, len(questions))
	for i, q := range questions {
		var err error
		if answers[i], err = q.parse(lines[i]); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// splitAny returns the trimmed parts of s that are not blank.
func splitAny(s, separators string) (parts []string) {
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// withoutNumbering drops "1. ", "2) " or "Question 3: " if each line has its own number.
func withoutNumbering(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		number, rest, _ := strings.Cut(strings.TrimPrefix(line, "Question "), " ")
		if n := strconv.Itoa(i + 1); rest == "" || !slices.Contains([]string{n + ".", n + ")", n + ":"}, number) {
			return lines
		}
		bare[i] = strings.TrimSpace(rest)
	}
	return bare
}

func (q Question) parse(text string) (Answer, error) {
	menu := newMenu(q.Options)
	readings := [][]string{{text}, splitAny(text, ",;，；、\n")}
	if strings.Trim(text, "0123456789 ,") == "" {
		readings = append(readings, splitAny(text, " ,"))
	}
	for _, names := range readings {
		selected, err := menu.choose(names)
		switch {
		case err != nil:
			return Answer{}, err
		case len(selected) > 1 && !q.MultiSelect:
			return Answer{}, Invalidf("text", "names %d options, but %.80q takes one", len(selected), q.Text)
		case len(selected) > 0:
			return Answer{ID: q.ID, Selected: selected}, nil
		}
	}
	return Answer{ID: q.ID, Text: text}, nil
}

// menu finds options by their names, which are in lower case.
type menu struct {
	options []string
	byName  map[string][]int
}

func newMenu(options []string) menu {
	m := menu{options, map[string][]int{}}
	for i, option := range options {
		number, label := strconv.Itoa(i+1), strings.ToLower(strings.TrimSpace(option))
		for _, name := range []string{label, number, number + ". " + label} {
			if !slices.ContainsFunc(m.byName[name], func(j int) bool { return options[j] == option }) {
				m.byName[name] = append(m.byName[name], i)
			}
		}
	}
	return m
}

// choose returns the options with these names, or none unless all of them are names.
func (m menu) choose(names []string) (selected []string, err error) {
	chosen := make([]bool, len(m.options))
	for _, name := range names {
		switch found := m.byName[strings.ToLower(name)]; {
		case len(found) == 0:
			return nil, nil
		case len(found) == 1:
			chosen[found[0]] = true
		case err == nil:
			err = Invalidf("text", "%.80q could mean %.80q or %.80q; reply with one of those", name, m.line(found[0]), m.line(found[1]))
		}
	}
	for i, option := range m.options {
		if chosen[i] {
			selected = append(selected, option)
		}
	}
	return selected, err
}

func (m menu) line(i int) string { return fmt.Sprintf("%d. %s", i+1, m.options[i]) }

// MatchAnswers returns answers in the order of their questions, or [ErrInvalid]
// unless each question has exactly one that fits it.
func MatchAnswers(questions []Question, answers []Answer) ([]Answer, error) {
	var c checker
	c.that(len(answers) == len(questions), "answers", "must have one entry for each of the %d questions", len(questions))
	matched := make([]Answer, len(questions))
	for n, q := range questions {
		i := slices.IndexFunc(answers, func(a Answer) bool { return a.ID == q.ID })
		if c.that(i >= 0, "answers", "has none with the id %.80q", q.ID); c.err != nil {
			return nil, c.err
		}
		a, field := answers[i], fmt.Sprintf("answers.%d.selected", i)
		c.that(len(a.Selected) > 0 || strings.TrimSpace(a.Text) != "", field, "or text is required")
		c.that(len(a.Selected) <= 1 || q.MultiSelect, field, "must have one option at most")
		left := slices.Clone(q.Options)
		for _, label := range a.Selected {
			at := slices.Index(left, label)
			if at < 0 {
				return nil, Invalidf(field, "has %.80q, which is repeated or not an option", label)
			}
			left = slices.Delete(left, at, at+1)
		}
		matched[n] = a
	}
	return matched, c.err
}
