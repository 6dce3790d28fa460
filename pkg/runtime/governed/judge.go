package governed

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/scope"
)

// maxChanged keeps a step's result small enough to store.
const maxChanged = 20_000

// judge commits what the agent changed, or notes the violation for which nothing is kept.
func (a *attempt) judge(ctx context.Context, c *checkout) error {
	allowed, err := scope.Parse(a.step.WriteScope)
	if err != nil {
		return err
	}
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	if allowed.Empty() { // what its tools leave about is no change
		status.Ignored, status.Added = append(status.Added, status.Ignored...), nil
	}
	a.seen.IgnoredPaths = a.shown(status.Ignored[:min(len(status.Ignored), maxListed)])
	denied := a.outside(c, allowed, status.Added)
	if len(denied) > 0 {
		status.Added = nil // they need not be stored to be refused
	}
	if len(status.Added) > maxChanged {
		return a.violated("GAC_CHECKOUT_TOO_LARGE: the step added more than %d files, such as %s. Remove what is generated before you report.", maxChanged, status.Added[0])
	}
	tree, changes, err := a.record(ctx, c, status)
	if err != nil {
		return err
	}
	paths := git.Paths(changes)
	switch denied = append(a.outside(c, allowed, paths), denied...); {
	case len(denied) > 0 && allowed.Empty():
		return a.violated("GAC_READ_ONLY_ROLE_DENIED: this role may change nothing, and changed %s. Leave the project's files as they are.", agora.Some(denied))
	case len(denied) > 0:
		return a.violated("GAC_WRITE_SCOPE_DENIED: %s changed, outside the write scope %s. Change only what is in it, and remove scratch files before you report.", agora.Some(denied), agora.Some(a.step.WriteScope))
	case allowed.Empty():
		return nil
	}
	if err := a.checkKinds(ctx, c, allowed, changes); err != nil || a.seen.Violation != "" {
		return err
	}
	a.seen.Tree, a.seen.ChangedPaths = tree, a.shown(paths)
	a.seen.Commit, err = a.vault.Commit(ctx, tree, stepSubject(a.step.ID), c.commit)
	return err
}

// stepSubject tells one step's commits from another's.
func stepSubject(id string) string { return fmt.Sprintf("Step %q", id) }

// violated is no error: the agent has run, and the result says what it did.
func (a *attempt) violated(format string, args ...any) error {
	a.seen.Violation = mend.Text(fmt.Sprintf(format, args...)) + " None of this attempt's work was kept."
	return nil
}

// outside returns those of git's paths that may not be written, relative to the project.
func (a *attempt) outside(c *checkout, allowed scope.Scope, paths []string) (denied []string) {
	var names []string
	for _, name := range paths {
		if name = a.inProject(name); git.Below(strings.ToLower(name), "..", stateFolder) || git.Below(name, a.links()...) {
			denied = append(denied, name)
		} else {
			names = append(names, name)
		}
	}
	return append(denied, allowed.Outside(c.root, names)...)
}

// checkKinds refuses changes that are in scope only by their names.
func (a *attempt) checkKinds(ctx context.Context, c *checkout, allowed scope.Scope, changes []git.Change) error {
	for _, change := range changes {
		target, err := a.vault.LinkTarget(ctx, change)
		if err != nil {
			return err
		}
		if name := a.inProject(change.Path); target != "" && !a.staysIn(c, allowed, name, target) {
			return a.violated("GAC_WRITE_SCOPE_DENIED: %s is a symbolic link to %s. A link must be relative, and stay in the write scope %s.", name, target, agora.Some(a.step.WriteScope))
		}
	}
	filtered, err := c.Filtered(ctx, git.Paths(changes))
	if len(filtered) > 0 {
		return a.violated("GAC_FILTERED_PATH_DENIED: %s would need a git filter, and none runs in a task. Leave such files to a direct edit.", agora.Some(a.shown(filtered)))
	}
	return err
}

// staysIn judges a link both by its text, which is what lands, and by where it leads now.
func (a *attempt) staysIn(c *checkout, allowed scope.Scope, name, target string) bool {
	if path.IsAbs(target) || filepath.IsAbs(target) {
		return false
	}
	written := a.inRepository(path.Join(path.Dir(name), target))
	return !git.Below(written, "..") && len(a.outside(c, allowed, []string{written})) == 0 && allowed.Check(c.root, name).Allowed
}
