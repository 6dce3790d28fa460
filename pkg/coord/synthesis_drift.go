package coord

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// noRevision is what models write when they should have left the revision out.
var noRevision = wordSet(`unknown none null n/a head`)

func revisionOf(m *agora.Member) string {
	if m == nil || m.ResultEnvelope.Environment == nil {
		return ""
	}
	text := strings.TrimSpace(string(m.ResultEnvelope.Environment.Revision))
	if noRevision[strings.ToLower(text)] {
		return ""
	}
	return text
}

// asHash reports whether a revision is a hash, or as much of one as git accepts.
func asHash(text string) (string, bool) {
	hash := strings.ToLower(text)
	return hash, len(hash) >= 4 && strings.Trim(hash, "0123456789abcdef") == ""
}

// driftConflicts finds workspaces that round one saw at several revisions.
func (f findings) driftConflicts(v verdicts) []agora.Conflict {
	canonical := f.canonicalRevisions()
	workspaces := f.revisionsByWorkspace(canonical)
	var conflicts []agora.Conflict
	for _, alias := range slices.Sorted(maps.Keys(workspaces)) {
		sides := workspaces[alias]
		if !disputed(sides) {
			continue
		}
		c := newConflict(agora.EnvironmentDrift, conflictID("environment", alias), cmp.Or(alias, "(default workspace)"), sides)
		c.Detail = "Members worked on different revisions."
		resolution := v.byConflict[c.ID].text
		if len(v.exact) > 0 && slices.ContainsFunc(sides, func(side finding) bool { return side.says == canonical(f.verifier) }) {
			resolution = cmp.Or(resolution, "The verifier's claims are about revision "+revisionOf(f.verifier)+".")
		}
		conflicts = append(conflicts, settledBy(c, resolution))
	}
	return conflicts
}

// canonicalRevisions returns a member's revision in the longest form that any member gave.
func (f findings) canonicalRevisions() func(*agora.Member) string {
	var hashes []string
	note := func(m *agora.Member) {
		if hash, ok := asHash(revisionOf(m)); ok {
			hashes = append(hashes, hash)
		}
	}
	note(f.verifier)
	for _, m := range f.workers {
		note(&m)
	}
	full := expandHashes(hashes)
	return func(m *agora.Member) string { return cmp.Or(full[strings.ToLower(revisionOf(m))], revisionOf(m)) }
}

// revisionsByWorkspace groups the workers' revisions by workspace alias. They are
// one group unless they name several workspaces.
func (f findings) revisionsByWorkspace(canonical func(*agora.Member) string) map[string][]finding {
	byAlias := map[string][]finding{}
	var all []finding
	for _, m := range f.workers {
		if text := revisionOf(&m); text != "" {
			alias, side := string(m.ResultEnvelope.Environment.WorkspaceAlias), finding{member: m.ID, text: text, says: canonical(&m)}
			byAlias[alias], all = append(byAlias[alias], side), append(all, side)
		}
	}
	if aliases := slices.Sorted(maps.Keys(byAlias)); len(aliases) == 2 && aliases[0] == "" {
		return map[string][]finding{aliases[1]: all}
	}
	return byAlias
}
