package govern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// designers write two parts each: an architecture, then its detail.
var designers = []agora.StepRole{agora.RoleSoftwareDesign, agora.RoleTestDesign}

// artifactsOf returns the parts of a design that role writes.
func artifactsOf(role agora.StepRole) []string {
	switch role {
	case agora.RoleSoftwareDesign:
		return []string{"software_architecture", "software_detail"}
	case agora.RoleTestDesign:
		return []string{"test_architecture", "test_detail"}
	}
	return nil
}

// partsBy returns those of parts that role writes, the architecture first.
func partsBy(role agora.StepRole, parts []agora.DesignPart) (own []agora.DesignPart) {
	for _, artifact := range artifactsOf(role) {
		for _, part := range parts {
			if part.Artifact == artifact {
				own = append(own, part)
			}
		}
	}
	return own
}

func tracedBy(parts ...agora.DesignPart) map[string]bool {
	traced := map[string]bool{}
	for _, part := range parts {
		for _, trace := range part.Traceability {
			traced[trace.Criteria] = true
		}
	}
	return traced
}

// checkParts checks that parts are exactly the two that role writes.
func checkParts(role agora.StepRole, parts []agora.DesignPart, r agora.Requirement) error {
	const code = "GAC_DESIGN_MALFORMED"
	var f faults
	own := partsBy(role, parts)
	f.unless(len(parts) == 2 && len(own) == 2 && own[0].Artifact != own[1].Artifact, code,
		"parts must be exactly two, with the artifacts %s", strings.Join(artifactsOf(role), " and "))
	for _, part := range own {
		part.Author = ""
		f.fits(code, part.Artifact, part, maxDesignPartChars)
	}
	if err := f.err(); err != nil {
		return err
	}
	for _, part := range own {
		f.required(code, part.Artifact+".content", part.Content)
		for i, trace := range part.Traceability {
			field := fmt.Sprintf("%s.traceability.%d.", part.Artifact, i)
			f.criteria(code, field+"criteria", r, trace.Criteria)
			f.required(code, field+"where", trace.Where)
		}
		for i, open := range part.UnresolvedIssues {
			field := fmt.Sprintf("%s.unresolved_issues.%d.", part.Artifact, i)
			f.required(code, field+"issue", open.Issue)
			f.required(code, field+"reason", open.Reason)
		}
	}
	gaps := criteriaWithout(r, tracedBy(own...))
	f.unless(len(gaps) == 0, "GAC_DESIGN_TRACEABILITY_GAP", "traceability does not say where the design meets %s", strings.Join(gaps, ", "))
	return f.err()
}

// freezeDesign makes task's design of the four parts. Its ID covers the task, the
// requirement and the contract too, but not the authors. A design with
// inconsistencies freezes, and must not be approved.
func freezeDesign(task *agora.GovernedTask, parts []agora.DesignPart) (agora.Design, error) {
	var design agora.Design
	for _, role := range designers {
		own := partsBy(role, parts)
		if err := checkParts(role, own, task.Requirement); err != nil {
			return agora.Design{}, err
		}
		design.Parts = append(design.Parts, own...)
		architecture, detail := own[0], own[1]
		// The two trace every criterion, so what the detail lacks is in the architecture.
		if dropped := criteriaWithout(task.Requirement, tracedBy(detail)); len(dropped) > 0 {
			design.Inconsistencies = append(design.Inconsistencies,
				fmt.Sprintf("%s drops %s, which %s traces", detail.Artifact, strings.Join(dropped, ", "), architecture.Artifact))
		}
	}
	content := map[string]any{"task_id": task.ID, "requirement_id": task.Requirement.ID, "parts": withoutAuthors(design.Parts)}
	if task.Contract != nil {
		content["contract_id"] = task.Contract.ID
	}
	design.ID = contentID("design", content)
	return design, nil
}

func withoutAuthors(parts []agora.DesignPart) []agora.DesignPart {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Author = ""
	}
	return parts
}
