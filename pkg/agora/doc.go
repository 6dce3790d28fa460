// Package agora is the vocabulary that every other package shares: dispatches,
// events, nodes, credentials, their limits and their errors. It does no I/O.
//
// The JSON form of each type is the REST wire format, a superset of
// dsh-agora 0.6. Request types are named for their operation and end in
// Params; a field tagged path or query travels in the URL. A request type's
// Validate method reports bad input without changing anything.
package agora
