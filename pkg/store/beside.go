package store

import (
	"context"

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
