package bridge

import "context"

// Module is an ES module of the plugin's own, for what must live inside DSH's
// process. Modules share a folder, so one imports another as "./NAME.js".
type Module struct {
	// Name is required: lower-case letters, digits and dashes.
	Name   string
	Source string
	// Exported lets other plugins import it as PACKAGE/NAME. A module that is not
	// exported is installed with the plugin: it exports install(bridge), whose
	// argument is the Bridge of js/types.d.ts.
	Exported bool
}

func (m Module) path() string { return "modules/" + m.Name + ".js" }

// Call runs a method that a [Module] handles, and decodes its answer into
// result, which may be nil. When ctx ends first, the handler's signal is aborted.
func (h *Host) Call(ctx context.Context, method string, body, result any) error {
	return h.peer.call(ctx, method, body, result)
}

// Handle answers a [Module]'s calls of a method. Start its name with the module's.
func Handle[In, Out any](h *Host, method string, run func(context.Context, In) (Out, error)) {
	handle(h.peer, method, run)
}
