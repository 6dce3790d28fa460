package records_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/records"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func holds(t *testing.T, s agora.Service, id string, want []byte) {
	t.Helper()
	got, err := s.ArtifactContent(t.Context(), byID(id))
	if err != nil || !bytes.Equal(got.Bytes, want) {
		t.Fatalf("the content of %s is %d bytes, %v; want the %d that were stored", id, len(got.Bytes), err, len(want))
	}
}

func TestArtifacts(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, db, owner, stranger := t.Context(), beside(t, s), s.Client("owner"), s.Client("stranger")
		abc, p := []byte("abc"), file([]byte("abc"))
		p.Metadata = agora.Object(`{"head":"1f"}`)
		first, second := check.Must(owner.ArtifactPut(ctx, p)), check.Must(stranger.ArtifactPut(ctx, p))

		t.Run("AreAddressedByHash", func(t *testing.T) {
			const hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // FIPS 180's first example
			same(t, "the record", check.Must(owner.ArtifactGet(ctx, byID(first.ID))), agora.Artifact{
				ID: first.ID, ArtifactLabel: p.ArtifactLabel, Author: "client:owner",
				SHA256: hash, SizeBytes: 3, ContentURI: "sha256:" + hash, CreatedAt: first.CreatedAt,
			})
			same(t, "records and contents", []int{count(t, db, "artifacts"), count(t, db, "artifact_contents")}, []int{2, 1})
		})
		t.Run("BelongToTheirAuthor", func(t *testing.T) {
			check.Fails(t, check.Err(stranger.ArtifactGet(ctx, byID(first.ID))), agora.ErrNotFound)
			check.Fails(t, check.Err(stranger.ArtifactContent(ctx, byID(first.ID))), agora.ErrNotFound)
			check.Fails(t, check.Err(stranger.ArtifactDelete(ctx, byID(first.ID))), agora.ErrNotFound)
			check.Fails(t, check.Err(s.Node("n").ArtifactContent(ctx, byID(first.ID))), agora.ErrForbidden)
			holds(t, s.Admin(), first.ID, abc)
		})
		t.Run("AreCheckedOnReadAndRepairedByAPut", func(t *testing.T) {
			check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
				tx.Exec(store.SQL(`UPDATE artifact_contents SET content = ?`), []byte("abd"))
				return nil
			}))
			check.Fails(t, check.Err(owner.ArtifactContent(ctx, byID(first.ID))), agora.ErrInvalid, "SHA-256")
			check.Fails(t, check.Err(records.Artifact(db.Reader(ctx), agora.Admin(), first.ID)), agora.ErrInvalid, "SHA-256")
			again := check.Must(owner.ArtifactPut(ctx, p))
			holds(t, owner, first.ID, abc)
			check.Must(owner.ArtifactDelete(ctx, byID(again.ID)))
		})
		t.Run("KeepTheirBytesUntilTheLastIsDeleted", func(t *testing.T) {
			check.Must(owner.ArtifactDelete(ctx, byID(first.ID)))
			check.Fails(t, check.Err(owner.ArtifactGet(ctx, byID(first.ID))), agora.ErrNotFound)
			holds(t, stranger, second.ID, abc)
			check.Must(s.Admin().ArtifactDelete(ctx, byID(second.ID)))
			same(t, "contents", count(t, db, "artifact_contents"), 0)
			last := check.Must(s.Admin().AuditList(ctx, agora.Page{Limit: 1})).Entries[0]
			same(t, "the audit log", []string{last.Actor, last.Action, last.Subject}, []string{"admin", "artifact.delete", second.ID})
		})
		t.Run("AreListedByOwner", func(t *testing.T) {
			for _, name := range []string{"task a", "task b", "dispatch a", "task a"} {
				kind, ref, _ := strings.Cut(name, " ")
				p.Name, p.OwnerKind, p.OwnerRef = name, agora.OwnerKind(kind), ref
				check.Must(owner.ArtifactPut(ctx, p))
			}
			for filter, want := range map[agora.ArtifactListParams][]string{
				{}:                                 {"task a", "dispatch a", "task b", "task a"},
				{OwnerKind: "task"}:                {"task a", "task b", "task a"},
				{OwnerRef: "a"}:                    {"task a", "dispatch a", "task a"},
				{OwnerKind: "task", OwnerRef: "b"}: {"task b"},
				{OwnerKind: "task", OwnerRef: "a"}: {"task a", "task a"},
			} {
				same(t, "the owner's list", names(t, owner, filter), want)
				same(t, "the admin's list", names(t, s.Admin(), filter), want)
				same(t, "a stranger's list", names(t, stranger, filter), nil)
			}
		})
	})
}

// names reads a list in pages of two.
func names(t *testing.T, s agora.Service, p agora.ArtifactListParams) (all []string) {
	for p.Limit = 2; ; {
		page := check.Must(s.ArtifactList(t.Context(), p))
		for _, a := range page.Artifacts {
			all = append(all, a.Name)
		}
		if p.Cursor = string(page.NextCursor); p.Cursor == "" {
			return all
		}
	}
}

func TestBadArtifactsAreRefusedByField(t *testing.T) {
	type params = agora.ArtifactPutParams
	for _, c := range []struct {
		spoil func(*params)
		want  string
	}{
		{func(p *params) { p.ContentBase64 = "" }, "content_base64 is required"},
		{func(p *params) { p.ContentBase64 = "_-8=" }, "content_base64 is not base64"},
		{func(p *params) { p.ContentBase64 = "YQ==YQ==" }, "content_base64 is not base64"},
		{func(p *params) { *p = file(make([]byte, agora.MaxArtifactBytes+1)) }, "content_base64 holds more than 5000000 bytes"},
		{func(p *params) { p.Name = "a\r\nb" }, "name must be printable"},
		{func(p *params) { p.Kind = " " }, "kind is required"},
		{func(p *params) { p.OwnerKind = "run" }, "owner_kind must be one of"},
	} {
		p := file([]byte("a"))
		c.spoil(&p)
		check.Fails(t, p.Validate(), agora.ErrInvalid, c.want)
	}
	for _, encoded := range []string{"YQ", "YQ==", "YQ==\n"} {
		p := file(nil)
		p.ContentBase64 = encoded
		same(t, encoded, string(check.Must(p.Content())), "a")
	}
}

func TestTheLargestArtifactSurvivesBackupRestoreAndCopy(t *testing.T) {
	t.Parallel()
	ctx, s, content := t.Context(), testkit.StartStore(t), make([]byte, agora.MaxArtifactBytes)
	check.Must(rand.NewChaCha8([32]byte{}).Read(content))
	rest := check.Must(client.New(s.URL, s.AdminToken, nil))
	a, m := check.Must(rest.ArtifactPut(ctx, file(content))), check.Must(rest.MemoryAdd(ctx, decision("kept")))
	carried := func(s *testkit.Store) {
		t.Helper()
		rest := check.Must(client.New(s.URL, s.AdminToken, nil))
		holds(t, rest, a.ID, content)
		check.Must(rest.MemoryAdd(ctx, decision("new")))
		found := check.Must(rest.MemoryQuery(ctx, agora.MemoryQueryParams{Scopes: []agora.MemoryScope{m.Scope}}))
		same(t, "memory", contents(found.Entries), []string{"new", "kept"})
	}
	backup, restored := filepath.Join(t.TempDir(), "backup.db"), filepath.Join(t.TempDir(), "store.db")
	check.Must(store.Backup(ctx, s.Settings.DB, backup))
	check.Must(store.Restore(ctx, backup, restored))
	carried(testkit.StartStore(t, func(s *config.Server) { s.DB = restored }))

	t.Run("PostgreSQL", func(t *testing.T) {
		target := postgres.Database(t)
		check.Must(store.Copy(ctx, backup, target, func(store.Table, int64) {}))
		carried(testkit.StartStore(t, func(s *config.Server) { s.DB = target }))
	})
}

func TestAPutOnOneServerKeepsTheBytesThatAnotherDeletes(t *testing.T) {
	t.Parallel()
	one := testkit.StartStore(t, testkit.OnPostgres(t))
	servers := []agora.Service{one.Admin(), one.Replica().Admin()}
	var working sync.WaitGroup
	for i, s := range servers {
		working.Go(func() {
			for range 30 {
				a := check.Must(s.ArtifactPut(t.Context(), file([]byte("equal"))))
				if err := check.Err(servers[1-i].ArtifactContent(t.Context(), byID(a.ID))); err != nil {
					t.Error(err)
				}
				check.Must(s.ArtifactDelete(t.Context(), byID(a.ID)))
			}
		})
	}
	working.Wait()
	same(t, "contents left", count(t, beside(t, one), "artifact_contents"), 0)
}

func TestArtifactsOverHTTP(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	serve := func(method, path string, body io.Reader, length int64) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(method, s.URL+path, body), httptest.NewRecorder()
		r.ContentLength = length
		r.Header.Set("Authorization", "Bearer "+s.AdminToken)
		s.Server.Handler().ServeHTTP(w, r)
		return w
	}
	const page, opaque = "<script>alert(1)</script>", "application/octet-stream"
	t.Run("AreDownloads", func(t *testing.T) {
		for _, c := range []struct{ name, mediaType, wantName, wantType string }{
			{"page.html", "text/html; charset=utf-8", "filename=page.html", "text/html; charset=utf-8"},
			{"../../.profile", "image/svg+xml", "filename=profile", "image/svg+xml"},
			{`C:\x\a"; b.js`, "Text/JavaScript", `filename="a__ b.js"`, opaque},
			{"报\u202etxt.exe", "text/css", "filename*=utf-8''%E6%8A%A5_txt.exe", opaque},
			{"..", "text/plain, text/javascript", "filename=artifact", opaque},
		} {
			p := file([]byte(page))
			p.Name, p.MediaType = c.name, c.mediaType
			w := serve(http.MethodGet, "/api/artifacts/"+check.Must(s.Admin().ArtifactPut(t.Context(), p)).ID+"/content", nil, 0)
			same(t, "the body", w.Body.String(), page)
			for name, want := range map[string]string{
				"Content-Disposition": "attachment; " + c.wantName, "Content-Type": c.wantType,
				"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox; default-src 'none'",
			} {
				same(t, c.name+": "+name, w.Header().Get(name), want)
			}
		}
	})
	t.Run("ThatAreTooLargeAreRefusedUnread", func(t *testing.T) {
		body := strings.NewReader("{")
		w := serve(http.MethodPost, "/api/artifacts", body, agora.MaxArtifactBodyBytes+1)
		same(t, "the status and the bytes left", []int{w.Code, body.Len()}, []int{http.StatusRequestEntityTooLarge, 1})
	})
	t.Run("AreCheckedAgainByTheClient", func(t *testing.T) {
		proxy := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(s.URL)))
		proxy.ModifyResponse = func(r *http.Response) (err error) {
			if strings.HasSuffix(r.Request.URL.Path, "/content") {
				err, r.Body = r.Body.Close(), io.NopCloser(strings.NewReader(strings.ToUpper(page)))
			}
			return err
		}
		front := httptest.NewServer(proxy)
		defer front.Close()
		rest := check.Must(client.New(front.URL, s.AdminToken, nil))
		a := check.Must(rest.ArtifactPut(t.Context(), file([]byte(page))))
		check.Fails(t, check.Err(rest.ArtifactContent(t.Context(), byID(a.ID))), agora.ErrUnavailable, "SHA-256")
	})
}
