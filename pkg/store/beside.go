package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// findSQLite returns the whole path of a store that is in this program's format.
func findSQLite(ctx context.Context, path string) (string, error) {
	source, err := readSQLite(ctx, path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	return source.path, checkCurrent(path, source.version)
}

// findPostgres is [migratePostgres] for a program that must not migrate.
func findPostgres(ctx context.Context, conn *pgx.Conn, name string) (channel string, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		var version int
		if channel, version, err = inspectPostgres(ctx, tx, name); err != nil {
			return err
		}
		return checkCurrent(name, version)
	})
	return channel, err
}

func checkCurrent(name string, version int) error {
	switch pending, err := pendingMigrations(name, version); {
	case err != nil || len(pending) == 0:
		return err
	case version == 0:
		return fmt.Errorf("%s %w: it has no tables", name, ErrNoStore)
	default:
		return fmt.Errorf("%s is in an older format; start this version's server on it once, which brings it up to date", name)
	}
}
