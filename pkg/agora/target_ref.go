package agora

import "strings"

// TargetRef returns the address of an agent: dsh:<node>:<agent>.
func TargetRef(nodeID, agentRef string) string { return "dsh:" + nodeID + ":" + agentRef }

// SplitTargetRef is the inverse of [TargetRef].
func SplitTargetRef(ref string) (nodeID, agentRef string, ok bool) {
	rest, isTarget := strings.CutPrefix(ref, "dsh:")
	nodeID, agentRef, _ = strings.Cut(rest, ":")
	return nodeID, agentRef, isTarget && nodeID != "" && agentRef != ""
}

// IsAgentName reports whether ref names an agent without its node.
func IsAgentName(ref string) bool { return ref != "" && !strings.Contains(ref, ":") }

// poolPrefix starts a target that stands for the first free agent with a
// capability: any:<capability>.
const poolPrefix = "any:"

// SplitPool returns the capability that ref asks for, and whether it is a pool.
func SplitPool(ref string) (capability string, ok bool) {
	capability, ok = strings.CutPrefix(ref, poolPrefix)
	return capability, ok && IsCapability(capability)
}

// Pools returns the capabilities by which a pool reaches a. Its name is one, and
// a diagnostic agent has no other.
func (a Agent) Pools() []string {
	if a.Diagnostic {
		return []string{a.AgentRef}
	}
	return append([]string{a.AgentRef}, a.Capabilities...)
}

// IsCapability reports whether a pool can be named after s. An agent may list others.
func IsCapability(s string) bool {
	var c checker
	c.id("capability", s)
	return c.err == nil
}
