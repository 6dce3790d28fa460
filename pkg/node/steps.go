package node

import (
	"path/filepath"

	"github.com/agora/agora/pkg/runtime/governed"
)

// steps returns where the node's governed steps may work.
func (o *Options) steps() governed.Options {
	opts := governed.Options{Dir: filepath.Join(o.StateDir, "governed"), AnyProject: o.AnyProject}
	for _, w := range o.Workspaces {
		opts.Roots = append(opts.Roots, w.Dir)
	}
	return opts
}
