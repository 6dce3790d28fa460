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
	return source.path, checkCurrent(path, source.format)
}

// findPostgres is [migratePostgres] for a program that must not migrate.
func findPostgres(ctx context.Context, conn *pgx.Conn, name string) (channel string, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		var found format
		if channel, found, err = inspectPostgres(ctx, tx, name); err != nil {
			return err
		}
		return checkCurrent(name, found)
	})
	return channel, err
}

func checkCurrent(name string, found format) error {
	switch pending, err := pendingMigrations(name, found); {
	case err != nil || len(pending) == 0:
		return err
	case found.version == 0:
		return fmt.Errorf("%s %w: it has no tables", name, ErrNoStore)
	default:
		return fmt.Errorf("%s is in an older format; start this version's server on it once, which brings it up to date", name)
	}
}
