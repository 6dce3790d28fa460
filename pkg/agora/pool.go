package agora

import "strings"

// PoolPrefix starts a target that stands for the first free agent with a
// capability: any:<capability>.
const PoolPrefix = "any:"

// SplitPool returns the capability that ref asks for, and whether it is a pool.
func SplitPool(ref string) (capability string, ok bool) {
	capability, ok = strings.CutPrefix(ref, PoolPrefix)
	return capability, ok && capability != ""
}

// Pools returns the capabilities by which a pool reaches a. Its name is one, and
// a diagnostic agent has no other.
func (a Agent) Pools() []string {
	if a.Diagnostic {
		return []string{a.AgentRef}
	}
	return append([]string{a.AgentRef}, a.Capabilities...)
}
