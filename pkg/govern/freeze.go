package govern

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
	"github.com/agora/agora/signing"
)

// A role is given its frozen inputs whole, so together they must fit one prompt.
// The sizes are those of their JSON.
const (
	maxRequirementChars = 24_000
	maxContractChars    = 24_000
	maxDesignPartChars  = 20_000
	maxPlanChars        = 32_000

	maxCriteria = 50
	maxCases    = 100
)

// contentID names content by the SHA-256 of all of it, in canonical JSON.
func contentID(kind string, content any) string {
	canonical, err := signing.Canonical(agora.ObjectOf(content))
	if err != nil {
		panic(err) // we have just encoded it
	}
	return fmt.Sprintf("%s-%x", kind, sha256.Sum256(canonical))
}

// faults collects what is wrong with an input. A model pays for each retry, so it
// is told several at once.
type faults struct {
	code  string // of the first
	found []string
}

const maxFaultsTold = 10

func (f *faults) unless(ok bool, code, format string, args ...any) {
	if !ok {
		f.code = cmp.Or(f.code, code)
		f.found = append(f.found, agora.Clip(fmt.Sprintf(format, args...), 1000))
	}
}

func (f *faults) required(code, field, text string) {
	f.unless(strings.TrimSpace(text) != "", code, "%s is required", field)
}

func (f *faults) fits(code, field string, v any, limit int) {
	size := fit.Chars(fit.JSON(v))
	f.unless(size <= limit, code, "%s has %d characters as JSON; shorten it to %d", field, size, limit)
}

// plainID leaves out the length: counted, these classes take megabytes to compile, in every command.
var plainID = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// newID checks an id and adds it to seen.
func (f *faults) newID(code, field, id string, seen map[string]bool) {
	f.unless(utf8.RuneCountInString(id) <= 64 && plainID.MatchString(id), code, "%s must be 1 to 64 letters, digits, dots, dashes or underscores", field)
	f.unless(!seen[id], code, "%s repeats %q", field, id)
	seen[id] = true
}

func (f *faults) criteria(code, field string, r agora.Requirement, ids ...string) {
	for _, id := range ids {
		known := slices.ContainsFunc(r.Criteria, func(c agora.Criterion) bool { return c.ID == id })
		f.unless(known, code, "%s names %q, which is not the id of an acceptance criterion", field, id)
	}
}

func (f *faults) err() error {
	if len(f.found) == 0 {
		return nil
	}
	told := strings.Join(f.found[:min(len(f.found), maxFaultsTold)], "; ")
	if more := len(f.found) - maxFaultsTold; more > 0 {
		told += fmt.Sprintf("; and %d more", more)
	}
	return agora.Errorf(agora.ErrInvalid, "%s: %s", f.code, told)
}

// criteriaWithout returns the ids of r's criteria that are not in have.
func criteriaWithout(r agora.Requirement, have map[string]bool) (ids []string) {
	for _, c := range r.Criteria {
		if !have[c.ID] {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// freezeRequirement checks r and returns it with its ID. Like every freeze function,
// it ignores an ID that it is given, changes nothing that the caller holds, and
// refuses with [agora.ErrInvalid]. The order of criteria is no part of the ID.
func freezeRequirement(r agora.Requirement) (agora.Requirement, error) {
	const code = "GAC_REQUIREMENT_INVALID"
	var f faults
	r.ID = ""
	f.fits(code, "the requirement", r, maxRequirementChars)
	f.required(code, "the requirement's text", r.Text)
	f.unless(len(r.Criteria) > 0 && len(r.Criteria) <= maxCriteria, code, "give 1 to %d acceptance criteria, each with an id and a text", maxCriteria)
	if err := f.err(); err != nil {
		return agora.Requirement{}, err
	}
	seen := map[string]bool{}
	for i, c := range r.Criteria {
		f.newID(code, fmt.Sprintf("criteria.%d.id", i), c.ID, seen)
		f.required(code, fmt.Sprintf("criteria.%d.text", i), c.Text)
	}
	sorted := slices.SortedFunc(slices.Values(r.Criteria), func(a, b agora.Criterion) int { return cmp.Compare(a.ID, b.ID) })
	r.ID = contentID("requirement", agora.Requirement{Text: r.Text, Criteria: sorted})
	return r, f.err()
}

// freezeContract checks c against the requirement and returns it with its ID.
func freezeContract(c agora.Contract, r agora.Requirement) (agora.Contract, error) {
	const code = "GAC_CONTRACT_INVALID"
	var f faults
	c.ID = ""
	if f.fits(code, "the contract", c, maxContractChars); f.err() != nil {
		return agora.Contract{}, f.err()
	}
	f.required(code, "the contract's name", c.Name)
	f.unless(len(c.Operations) > 0, code, "give at least one operation, with a name, a signature and a behavior")
	f.criteria(code, "covers", r, c.Covers...)
	c.Covers, c.Operations = agora.SortedSet(c.Covers), slices.Clone(c.Operations)
	named, covered := map[string]bool{}, map[string]bool{}
	for i, op := range c.Operations {
		field := fmt.Sprintf("operations.%d.", i)
		f.required(code, field+"name", op.Name)
		f.unless(!named[op.Name], code, "%sname repeats %q", field, op.Name)
		f.required(code, field+"signature", op.Signature)
		f.required(code, field+"behavior", op.Behavior)
		f.criteria(code, field+"covers", r, op.Covers...)
		named[op.Name], c.Operations[i].Covers = true, agora.SortedSet(op.Covers)
		for _, id := range op.Covers {
			covered[id] = true
		}
	}
	for _, id := range c.Covers {
		f.unless(covered[id], "GAC_CONTRACT_NOT_COVERED", "no operation covers %s; add it to the covers of one", id)
	}
	slices.SortFunc(c.Operations, func(a, b agora.ContractOperation) int { return cmp.Compare(a.Name, b.Name) })
	c.ID = contentID("contract", c)
	return c, f.err()
}
