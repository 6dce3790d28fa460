// Package records keeps what outlives the work that made it: artifacts, which
// are files addressed by their hash, and memory, which is notes for later runs.
package records
