package project

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/textfile"
)

var (
	wholeProject = regexp.MustCompile(`^(\.|(\.?/)+(\.|\*\*)?)$`)
	// onAMachine knows a share, and the usual places of someone's projects.
	onAMachine = regexp.MustCompile(`^/(/|(home|Users|root|mnt|Volumes|tmp|var|opt|srv|workspaces?)/[^/*])`)
	// folderName is a last segment with no extension, in an entry with no wildcard.
	folderName = regexp.MustCompile(`^([^*?]*/)?\.?[^*?./]+$`)
)

func warnIgnored(entry value, why error) { entry.warnf("is ignored: %v", why) }

// scope reads a list of paths that need care. dsh-gac-runtime loads any spelling, so
// one that can never match is given its obvious meaning, or else left out and
// reported to useless. all is what "./" means, or "" if that is not obvious.
func (v value) scope(all string, useless func(entry value, why error)) scope.Scope {
	var entries []string
	for _, item := range v.items() {
		written := item.requiredText()
		entry, err := v.doc.meaning(written, all)
		if err != nil {
			useless(item, err)
			continue
		} else if entry != written {
			item.warnf("could never match as it is written, and is read as %q", entry)
		}
		if folderName.MatchString(toSlashes(entry)) && !strings.Contains(entry, "[") {
			entry = toSlashes(entry) + "/" // which matches a file of that name too
		}
		entries = append(entries, entry)
	}
	parsed, err := scope.Parse(entries)
	if err != nil {
		v.failf("is not a scope: %v", err)
	}
	return parsed
}

func toSlashes(entry string) string { return strings.ReplaceAll(strings.TrimSpace(entry), `\`, "/") }

// meaning returns an entry that can match: the one that was written, if that can.
func (d *document) meaning(entry, all string) (string, error) {
	if err := textfile.CheckPath(entry); err != nil {
		return "", err
	}
	switch slashed := toSlashes(entry); {
	case wholeProject.MatchString(slashed):
		if all != "" {
			return all, nil
		}
	case path.IsAbs(slashed) && !onAMachine.MatchString(slashed) && !d.holds(slashed):
		entry = slashed[1:] // from the project's root, as in .gitignore
	}
	alone, err := scope.Parse([]string{entry})
	switch {
	case errors.Is(err, scope.ErrGlobFolder):
		return strings.TrimSpace(entry) + "**", nil
	case err == nil && !alone.Touches(alone):
		err = fmt.Errorf(`%q matches no path, and "**" is the whole project`, entry)
	}
	return entry, err
}

// holds reports whether an absolute path is known to be in the project's folder.
func (d *document) holds(absolute string) bool {
	_, err := scope.Relative(d.root, absolute)
	return d.root != "" && err == nil
}
