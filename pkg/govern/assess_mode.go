package govern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

// modeOf returns the mode that an assessment comes to. Paths play no part.
func modeOf(a agora.Assessment) agora.Mode {
	switch {
	case a.ChangeKind == "read_only":
		return agora.ReadOnly
	case len(a.CoreImpacts) > 0:
		return agora.HighRiskTask
	case len(a.ComplexityReasons) > 0:
		return agora.StandardTask
	}
	return agora.DirectEdit
}

// rigour orders the modes by how much process they have.
func rigour(m agora.Mode) int {
	return slices.Index([]agora.Mode{agora.ReadOnly, agora.DirectEdit, agora.StandardTask, agora.HighRiskTask}, m)
}

// normalAssessment returns a in a form in which order, repeats and outer spaces make no difference.
func normalAssessment(a agora.Assessment) agora.Assessment {
	paths := make([]string, len(a.TargetPaths))
	for i, path := range a.TargetPaths {
		paths[i] = strings.TrimSpace(path)
	}
	a.BehaviorSummary, a.TargetPaths = strings.TrimSpace(a.BehaviorSummary), agora.SortedSet(paths)
	a.ComplexityReasons, a.CoreImpacts = normalGrounds(a.ComplexityReasons), normalGrounds(a.CoreImpacts)
	return a
}

func normalGrounds(given []agora.Ground) (all []agora.Ground) {
	for _, g := range given {
		g.Basis = strings.TrimSpace(g.Basis)
		all = append(all, g)
	}
	slices.SortFunc(all, func(a, b agora.Ground) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.InvariantID, b.InvariantID), cmp.Compare(a.Basis, b.Basis))
	})
	return slices.Compact(all)
}

// sha256Of hashes the JSON of v, which has no map in it.
func sha256Of(v any) string { return agora.ContentHash(agora.ObjectOf(v)) }

func errAssessment(field, format string, args ...any) error {
	return &agora.Error{Code: agora.ErrInvalid, Field: field, Message: "GAC_ASSESSMENT_INVALID: " + field + " " + fmt.Sprintf(format, args...)}
}

// checkAssessment checks what depends on the project, and returns the target paths.
func checkAssessment(a agora.Assessment, p *project.Project) (scope.Scope, error) {
	targets, err := scope.Parse(a.TargetPaths)
	if err != nil {
		return targets, errAssessment("assessment.target_paths", "is not a scope: %v", err)
	}
	for _, g := range a.CoreImpacts {
		if (g.Kind == "project_invariant" || g.InvariantID != "") && !slices.Contains(p.Risk.CoreInvariants, g.InvariantID) {
			return targets, errAssessment("assessment.core_impacts", "cites the invariant %q, which is not among risk.core_invariants of project.json: %s",
				g.InvariantID, cmp.Or(quotedList(p.Risk.CoreInvariants), "it has none"))
		}
	}
	return targets, nil
}

// entriesWhere returns those of a valid scope's entries that pass a test.
func entriesWhere(entries []string, test func(scope.Scope) bool) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		one, err := scope.Parse([]string{entry})
		return err != nil || !test(one)
	})
}
