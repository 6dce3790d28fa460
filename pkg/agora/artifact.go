package agora

import (
	"context"
	"encoding/base64"
	"strings"
)

// ArtifactService is the part of [Service] that keeps files.
type ArtifactService interface {
	ArtifactPut(context.Context, ArtifactPutParams) (Artifact, error)
	ArtifactList(context.Context, ArtifactListParams) (ArtifactList, error)
	// ArtifactGet returns the record, and does not read the bytes.
	ArtifactGet(context.Context, IDParams) (Artifact, error)
	// ArtifactContent returns [ErrInvalid] if the bytes no longer have their hash.
	ArtifactContent(context.Context, IDParams) (ArtifactContent, error)
	// ArtifactDelete returns what it deleted. The bytes go with their last record.
	ArtifactDelete(context.Context, IDParams) (Artifact, error)
}

const (
	// MaxArtifactBytes bounds an artifact's content.
	MaxArtifactBytes = 5_000_000
	// MaxArtifactBodyBytes bounds a request that carries that much in base64.
	MaxArtifactBodyBytes = 8 << 20
	// MaxArtifactNameChars bounds an artifact's name.
	MaxArtifactNameChars = 512
	// MaxArtifactKindChars bounds an artifact's kind.
	MaxArtifactKindChars = 128
)

// OwnerKind is the kind of thing that an artifact is filed under.
type OwnerKind string

// The values of [OwnerKind].
const (
	OwnerTask     OwnerKind = "task"
	OwnerDispatch OwnerKind = "dispatch"
	OwnerRun      OwnerKind = "coordination_run"
	OwnerMemory   OwnerKind = "memory"
	OwnerMerge    OwnerKind = "merge_proposal"
	OwnerOther    OwnerKind = "other"
)

// OwnerKinds returns the values of [OwnerKind].
func OwnerKinds() []OwnerKind {
	return []OwnerKind{OwnerTask, OwnerDispatch, OwnerRun, OwnerMemory, OwnerMerge, OwnerOther}
}

// ArtifactLabel is what an uploader says about a file. It grants nobody access.
type ArtifactLabel struct {
	Name string `json:"name"`
	// Kind is free text. A merge proposal takes artifacts of the kind "validation".
	Kind      string    `json:"kind"`
	MediaType string    `json:"media_type"`
	OwnerKind OwnerKind `json:"owner_kind"`
	OwnerRef  string    `json:"owner_ref"`
	Metadata  Object    `json:"metadata"`
}

// Artifact is the record of a stored file. It never changes.
type Artifact struct {
	ID string `json:"id"`
	ArtifactLabel
	// Author is the [Principal.Name] of the uploader, to whom the artifact belongs.
	Author     string `json:"author"`
	SHA256     string `json:"sha256"` // in hex
	SizeBytes  int64  `json:"size_bytes"`
	ContentURI string `json:"content_uri"` // sha256:<hex>
	CreatedAt  Time   `json:"created_at"`
}

// ArtifactContent is an artifact with its bytes, which have been checked.
type ArtifactContent struct {
	Artifact Artifact
	Bytes    []byte
}

// ArtifactPutParams stores a file. Equal bytes are stored once, and each call
// makes a new record of them.
type ArtifactPutParams struct {
	ArtifactLabel
	// ContentBase64 is in the standard alphabet, padded or not.
	ContentBase64 string `json:"content_base64"`
}

// Validate reports the first bad field.
func (p ArtifactPutParams) Validate() error {
	_, err := p.Content()
	return err
}

// Content returns the decoded bytes, or the error of Validate.
func (p ArtifactPutParams) Content() ([]byte, error) {
	var c checker
	c.label("name", p.Name, MaxArtifactNameChars)
	c.label("kind", p.Kind, MaxArtifactKindChars)
	c.label("media_type", p.MediaType, MaxKeyChars)
	oneOf(&c, "owner_kind", p.OwnerKind, OwnerKinds()...)
	c.id("owner_ref", p.OwnerRef)
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	const field, tooLarge = "content_base64", "holds more than %d bytes; compress the file or split it"
	c.that(len(p.ContentBase64) <= MaxArtifactBodyBytes, field, tooLarge, MaxArtifactBytes)
	if c.err != nil {
		return nil, c.err
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(p.ContentBase64, "=\r\n"))
	c.that(err == nil, field, "is not base64 in the standard alphabet")
	c.that(len(content) > 0, field, "is required")
	c.that(len(content) <= MaxArtifactBytes, field, tooLarge, MaxArtifactBytes)
	return content, c.err
}

// ArtifactListParams lists the caller's artifacts: newest first, 100 to a page
// and at most 200.
type ArtifactListParams struct {
	OwnerKind OwnerKind `json:"-" query:"owner_kind"`
	OwnerRef  string    `json:"-" query:"owner_ref"`
	Page
}

// Validate reports the first bad field.
func (p ArtifactListParams) Validate() error {
	var c checker
	emptyOrOneOf(&c, "owner_kind", p.OwnerKind, OwnerKinds()...)
	c.optionalID("owner_ref", p.OwnerRef)
	return c.err
}

// ArtifactList is one page of artifacts.
type ArtifactList struct {
	Artifacts  []Artifact `json:"artifacts"`
	NextCursor Optional   `json:"next_cursor"`
}
