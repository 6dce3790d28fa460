package git

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

var errShape = errors.New("git's answer has the wrong shape; it must be version 2.38 or later")

// items splits output in which each item ends in a NUL.
func items(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

func joinItems(input []string) string { return strings.Join(input, "\x00") + "\x00" }

// records splits output into groups of n items.
func records(out string, n int) ([][]string, error) {
	all := items(out)
	if len(all)%n != 0 || out != "" && !strings.HasSuffix(out, "\x00") {
		return nil, errShape
	}
	return slices.Collect(slices.Chunk(all, n)), nil
}

// parseChanges reads diff-tree -r -z --no-renames.
func parseChanges(out string) (all []Change, _ error) {
	entries, err := records(out, 2)
	for _, entry := range entries {
		about := strings.Fields(entry[0]) // both modes, both ids, and a letter
		if len(about) != 5 {
			return nil, errShape
		}
		all = append(all, Change{Path: entry[1], added: about[4] == "A", deleted: about[4] == "D", mode: about[1], id: about[3]})
	}
	return all, err
}

// parseStatus returns the paths in status --porcelain -z --no-renames.
func parseStatus(out string) (paths []string, _ error) {
	entries, err := records(out, 1)
	for _, entry := range entries {
		if len(entry[0]) <= len("XY ") {
			return nil, errShape
		}
		paths = append(paths, entry[0][len("XY "):])
	}
	return paths, err
}

// parseCheckouts reads worktree list --porcelain -z.
func parseCheckouts(out string) (all []Checkout) {
	var c Checkout
	for i, line := range items(out) {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "worktree":
			c = Checkout{Dir: filepath.FromSlash(value), Main: i == 0}
		case key == "branch":
			c.Branch = strings.TrimPrefix(value, branchPrefix)
		case key == "bare":
			c = Checkout{}
		case line == "" && c.Dir != "":
			all, c = append(all, c), Checkout{}
		}
	}
	return all
}

// parseConfig reads config --list --show-scope -z, and sets the repository's settings apart.
func parseConfig(out string) (user, repository map[string]string, _ error) {
	entries, err := records(out, 2)
	user, repository = map[string]string{}, map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry[1], "\n")
		if scope := entry[0]; scope == "local" || scope == "worktree" {
			repository[key] = value
		} else {
			user[key] = value
		}
	}
	return user, repository, err
}

// journal returns the record of a move. An ASCII space is the only one that no branch's name has.
func (m Move) journal() []byte { return fmt.Appendln(nil, m.Branch, m.From, m.To, m.start()) }

func parseJournal(text string) (Move, bool) {
	line, ended := strings.CutSuffix(text, "\n")
	words := strings.Split(line, " ")
	if !ended || len(words) != 4 || slices.Contains(words, "") {
		return Move{}, false
	}
	return Move{Branch: words[0], From: words[1], To: words[2], Files: words[3]}, true
}
