package agora

import (
	"crypto/sha256"
	"encoding/hex"
)

// ContentHash returns the SHA-256 of content in hex, as in [Artifact.SHA256].
func ContentHash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// ContextKey identifies a request's conversation in a form that is safe as a file
// name, or is empty if it has none. Two callers or two targets never share a
// key, even if they chose the same context id.
func ContextKey(owner string, q Request) string {
	if q.ContextID == "" {
		return ""
	}
	// None of the three can hold a NUL.
	return ContentHash([]byte(owner + "\x00" + q.RuntimeTargetRef + "\x00" + string(q.ContextID)))[:32]
}
