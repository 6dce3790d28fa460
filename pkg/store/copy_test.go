package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func copyQuietly(t *testing.T, path, url string) error {
	_, err := Copy(t.Context(), path, url, func(Table, int64) {})
	return err
}

func TestCopyTakesATableThatItHasNeverSeen(t *testing.T) {
	const later = `CREATE TABLE "order" (seq INTEGER PRIMARY KEY, "group" TEXT, amount INTEGER, body BLOB) STRICT;`
	path, url := killed(t), postgres.Database(t)
	execOn(t, path, later+`INSERT INTO "order" VALUES (3, NULL, NULL, NULL), (5, '', 0, x''), (9, '数据\N', -9223372036854775807, x'00ff0a')`)
	open(t, url).Close()
	mustExec(t, url, postgresScript(later))

	tables, err := Copy(t.Context(), path, url, func(Table, int64) {})
	check.OK(t, err)
	if !slices.Contains(tables, Table{"order", 3}) || !slices.Contains(tables, Table{"sessions", 2}) {
		t.Errorf("copied %v", tables)
	}
	mustExec(t, url, `INSERT INTO "order" ("group") VALUES ('new')`)
	var got []string
	var analysed int
	reader := open(t, url).Reader(t.Context())
	check.OK(t, reader.Query(SQL(`SELECT format('%s %L %L %L', seq, "group", amount, encode(body, 'hex')) FROM "order" ORDER BY seq`), Append(&got)))
	check.OK(t, reader.Query(SQL(`SELECT count(*) FROM pg_stats WHERE schemaname = current_schema() AND tablename = 'order'`), Into(&analysed)))
	want := []string{"3 NULL NULL NULL", "5 '' '0' ''", `9 E'数据\\N' '-9223372036854775807' '00ff0a'`, "10 'new' NULL NULL"}
	if diff := cmp.Diff(want, got); diff != "" || analysed != 4 {
		t.Errorf("the planner has statistics of %v columns, want 4; rows (-want +got):\n%s", analysed, diff)
	}
}

func TestCopyReadsTheLogAndKeepsServersOut(t *testing.T) {
	path, url := killed(t), postgres.Database(t)
	untouched(t, path)
	var reports []string
	_, err := Copy(t.Context(), path, url, func(table Table, copied int64) {
		_, err := Open(t.Context(), path, nil)
		reports = append(reports, fmt.Sprint(table, copied, err != nil))
	})
	if err != nil || !slices.Equal(reports, []string{"{sessions 2} 2 true"}) {
		t.Fatalf("Copy = %v, with progress %q", err, reports)
	}
	holds(t, url, "folded", "logged")
}

func TestAFailedCopyLeavesNoRows(t *testing.T) {
	const entry = `INSERT INTO audit (at, actor, action, subject, details) VALUES (0, %s, '', '', x'')`
	for name, c := range map[string]struct{ actor, onTarget, want string }{
		"text that PostgreSQL cannot hold": {actor: `char(97, 0)`, want: "copy the table audit"},
		"a row goes missing": {actor: `''`, want: "it has 1 rows, but 0 arrived", onTarget: `
			CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE TRIGGER swallow BEFORE INSERT ON audit FOR EACH ROW EXECUTE FUNCTION swallow()`},
		"cancelled": {actor: `''`, want: context.Canceled.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			path, url := stopped(t, "copied first"), postgres.Database(t)
			execOn(t, path, fmt.Sprintf(entry, c.actor))
			if c.onTarget != "" {
				open(t, url).Close()
				mustExec(t, url, c.onTarget)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := Copy(ctx, path, url, func(table Table, _ int64) {
				if name == "cancelled" && table.Name == "audit" {
					cancel()
				}
			})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("Copy = %v, want %q", err, c.want)
			}
			check.OK(t, copyQuietly(t, stopped(t, "second try"), url))
			holds(t, url, "second try")
		})
	}
}

func TestCopyRefuses(t *testing.T) {
	for want, prepare := range map[string]func(t *testing.T, path, url string){
		"store.db is in use by a server": func(t *testing.T, path, _ string) { open(t, path) },
		"postgres is in use by a server": func(t *testing.T, _, url string) { open(t, url) },
		"its table sessions has rows": func(t *testing.T, _, url string) {
			db := open(t, url)
			check.OK(t, errors.Join(put(db, "theirs"), db.Close()))
		},
		"postgres is not an Agora store": func(t *testing.T, _, url string) { mustExec(t, url, `CREATE TABLE customers (id int)`) },
		"newer Agora":                    func(t *testing.T, path, _ string) { execOn(t, path, `PRAGMA user_version = 999`) },
		"older format":                   func(t *testing.T, path, _ string) { execOn(t, path, `PRAGMA user_version = 1`) },
	} {
		t.Run(want, func(t *testing.T) {
			path, url := stopped(t, "ours"), postgres.Database(t)
			prepare(t, path, url)
			err := copyQuietly(t, path, strings.Replace(url, "agora@", "agora:hunter2@", 1)+"&password=hunter2")
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Fatalf("Copy = %v, want %q and no password", err, want)
			}
		})
	}
}
