package git

import "context"

// Ignores reports whether git says that it leaves a path of t untracked.
func (t *Tree) Ignores(ctx context.Context, path string) bool {
	_, err := t.run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}
