// Package faults has no code but its tests. They run the real programs, break
// them, record what callers and workers were told, and check that history
// against Agora's promises. docs/reliability.md describes them.
package faults
