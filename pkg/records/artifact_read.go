package records

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	selectArtifact = store.SQL(`SELECT body FROM artifacts WHERE id = ?`)
	selectContent  = store.SQL(`SELECT content FROM artifact_contents WHERE sha256 = ?`)
)

// Artifact returns an artifact that who may see, once it has hashed the stored
// bytes. It is [agora.ErrInvalid] if they have changed, and [agora.ErrNotFound]
// if the artifact is another caller's.
func Artifact(q store.Querier, who agora.Principal, id string) (agora.Artifact, error) {
	content, err := readContent(q, who, id)
	return content.Artifact, err
}

func readContent(q store.Querier, who agora.Principal, id string) (agora.ArtifactContent, error) {
	a, err := readArtifact(q, who, id)
	if err != nil {
		return agora.ArtifactContent{}, err
	}
	var content []byte
	if err := q.Query(selectContent, store.Into(&content), a.SHA256); err != nil {
		return agora.ArtifactContent{}, err
	}
	if agora.ContentHash(content) != a.SHA256 {
		return agora.ArtifactContent{}, agora.Errorf(agora.ErrInvalid,
			"the stored bytes of artifact %s no longer match its SHA-256; `agora artifacts put` of the original file repairs them", id)
	}
	return agora.ArtifactContent{Artifact: a, Bytes: content}, nil
}

func readArtifact(q store.Querier, who agora.Principal, id string) (agora.Artifact, error) {
	var a agora.Artifact
	err := q.Query(selectArtifact, rows.Into(&a), id)
	if err == nil && (a.ID == "" || !who.Owns(a.Author)) {
		return agora.Artifact{}, agora.Errorf(agora.ErrNotFound, "there is no artifact %s; `agora artifacts list` shows yours", id)
	}
	return a, err
}
