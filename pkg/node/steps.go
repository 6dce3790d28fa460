package node

import (
	"path/filepath"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/governed"
)

// steps returns where the node's governed steps may work.
func (n *Node) steps() governed.Options {
	o := &n.opts
	opts := governed.Options{Dir: filepath.Join(o.StateDir, "governed"), AnyProject: o.AnyProject, Bin: n.bin}
	for _, w := range o.Workspaces {
		opts.Roots = append(opts.Roots, w.Dir)
	}
	return opts
}

// projectKeys lets the store refuse a project before its user is asked about a task.
func (o *Options) projectKeys() (keys []string) {
	if o.AnyProject {
		return nil
	}
	for _, w := range o.Workspaces {
		if root, err := filepath.EvalSymlinks(w.Dir); err == nil {
			keys = append(keys, agora.ProjectKey(root))
		}
	}
	return keys
}
