package store

import (
	"embed"
	"fmt"
	"io/fs"

	"github.com/agora/agora/pkg/config"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the scripts in order. A database's version is the number
// of them that it has run.
func migrations() ([]string, error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	scripts := make([]string, len(names))
	for i, name := range names {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		scripts[i] = string(script)
	}
	return scripts, nil
}

// pendingMigrations returns the scripts that a database of this version lacks.
func pendingMigrations(name string, version int) ([]string, error) {
	scripts, err := migrations()
	if err != nil {
		return nil, err
	}
	if version < 0 || version > len(scripts) {
		return nil, fmt.Errorf("%s was written by a newer Agora (format %d; this program reads up to %d) and was left untouched; "+
			"upgrade with `go install ./cmd/...` in a current checkout, or %s", name, version, len(scripts), freshStart(name))
	}
	return scripts[version:], nil
}

func errForeign(name string) error {
	return fmt.Errorf("%s is not an Agora store and was left untouched (a dsh-agora database is not imported); %s", name, freshStart(name))
}

func freshStart(name string) string {
	if config.IsPostgres(name) {
		return "start a new store with `createdb NAME` and `agora start --db postgres://HOST/NAME`"
	}
	return "start a new store with `agora start --db NEW_FILE`"
}
