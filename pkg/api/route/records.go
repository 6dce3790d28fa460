package route

import "github.com/agora/agora/pkg/agora"

// Artifacts.
var (
	ArtifactPut = define("POST /api/artifacts", service.ArtifactPut,
		Spec{Name: "ArtifactPut", Scope: agora.ScopeClient, Status: created, MaxBody: agora.MaxArtifactBodyBytes, Summary: "Store a file"})
	ArtifactList = define("GET /api/artifacts", service.ArtifactList,
		Spec{Name: "ArtifactList", Scope: agora.ScopeClient, Summary: "List artifacts"})
	ArtifactGet = define("GET /api/artifacts/{id}", service.ArtifactGet,
		Spec{Name: "ArtifactGet", Scope: agora.ScopeClient, Summary: "Show an artifact's record"})
	ArtifactDelete = define("DELETE /api/artifacts/{id}", service.ArtifactDelete,
		Spec{Name: "ArtifactDelete", Scope: agora.ScopeClient, Summary: "Delete an artifact"})

	ArtifactContent = declare[agora.IDParams, string]("GET /api/artifacts/{id}/content",
		Spec{Name: "ArtifactContent", Scope: agora.ScopeClient, Media: Download, Summary: "Download an artifact's bytes"})
)

// Memory.
var (
	MemoryAdd = define("POST /api/memories", service.MemoryAdd,
		Spec{Name: "MemoryAdd", Scope: agora.ScopeClient, Status: created, Summary: "Store a memory entry"})
	MemoryQuery = define("POST /api/memories/query", service.MemoryQuery,
		Spec{Name: "MemoryQuery", Scope: agora.ScopeClient, Summary: "Find memory entries"})
	MemoryGet = define("GET /api/memories/{id}", service.MemoryGet,
		Spec{Name: "MemoryGet", Scope: agora.ScopeClient, Summary: "Show a memory entry"})
	MemoryDelete = define("DELETE /api/memories/{id}", service.MemoryDelete,
		Spec{Name: "MemoryDelete", Scope: agora.ScopeClient, Summary: "Delete a memory entry"})
)
