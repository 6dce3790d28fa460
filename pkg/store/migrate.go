package store

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/agora/agora/pkg/config"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the scripts in order. A database's version is the number
// of them that it has run.
var migrations = sync.OnceValue(func() (scripts []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // embedded files cannot fail
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name)
		scripts = append(scripts, string(script))
	}
	return scripts
})

// format is how far a database has been migrated, and by what.
type format struct {
	version int
	// checksums has that of each script that it has run, joined by spaces.
	checksums string
}

// after returns the format that running script leads to.
func (f format) after(script string) format {
	return format{f.version + 1, strings.TrimSpace(f.checksums + " " + checksum(script))}
}

// checksum leaves out comments and spacing, but not what only PostgreSQL runs.
func checksum(script string) string {
	var words []string
	for line := range strings.Lines(postgresScript(script)) {
		code, _, _ := strings.Cut(line, "--")
		words = append(words, strings.Fields(code)...)
	}
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(sum[:8])
}

// pendingMigrations returns the scripts that a database lacks. It refuses one that
// is newer, or whose tables were made by other scripts than ours.
func pendingMigrations(name string, found format) ([]string, error) {
	version, scripts := found.version, migrations()
	if version < 0 || version > len(scripts) {
		return nil, fmt.Errorf("%s was written by a newer Agora (format %d; this program reads up to %d) and was left untouched; "+
			"upgrade with `go install ./cmd/...` in a current checkout, or %s", name, version, len(scripts), freshStart(name))
	}
	ran := strings.Fields(found.checksums)
	for i, script := range scripts[:version] {
		if i >= len(ran) || ran[i] != checksum(script) {
			return nil, fmt.Errorf("%s was made by a build of Agora with other tables (migration %d differs) and was left untouched; "+
				"keep using the build that made it, or %s", name, i+1, freshStart(name))
		}
	}
	return scripts[version:], nil
}

// checkCurrent refuses a database that would have to be created or migrated.
func checkCurrent(name string, found format) error {
	switch pending, err := pendingMigrations(name, found); {
	case err != nil || len(pending) == 0:
		return err
	case found.version == 0:
		return fmt.Errorf("%s %w: it has no tables", name, ErrNoStore)
	default:
		return fmt.Errorf("%s is in an older format; start and stop this version's server on it once, which brings it up to date", name)
	}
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
