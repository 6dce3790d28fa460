package api_test

import (
	"net/http"
	"testing"

	"github.com/agora/agora/pkg/testkit"
)

func TestTaskRoutesDropUnknownKeys(t *testing.T) {
	s := testkit.StartStore(t)
	const body = `{"title":"t","scheduler":null,"project_id":null,"workflow_override":null,"im_target":{"provider":"p","guild":"g"}}`
	do(t, s, s.AdminToken, "POST /api/tasks", body).is(t, http.StatusOK, "a task with unknown keys")
}
