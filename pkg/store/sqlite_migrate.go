package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrateSQLite brings the file up to date, or leaves it untouched if it is
// newer. The version comes through a connection that cannot write.
func migrateSQLite(ctx context.Context, path string, readers, writers *sql.DB) error {
	found, err := readSQLiteFormat(ctx, readers)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	scripts, err := pendingMigrations(path, found)
	if err != nil {
		return err
	}
	// The mark goes in before the write-ahead log starts, so that it is always in the header.
	setUp := "PRAGMA journal_mode = WAL"
	if found.version == 0 {
		setUp = fmt.Sprintf("PRAGMA application_id = %d; %s", applicationID, setUp)
	}
	if _, err := writers.ExecContext(ctx, setUp); err != nil {
		return fmt.Errorf("set up %s: %w", path, err)
	}
	for _, script := range scripts {
		if found = found.after(script); found.version == 1 {
			script = "CREATE TABLE agora_schema (checksums TEXT NOT NULL); INSERT INTO agora_schema VALUES ('');\n" + script
		}
		const migrate = "BEGIN IMMEDIATE; %s\n; PRAGMA user_version = %d; UPDATE agora_schema SET checksums = '%s'; COMMIT"
		if _, err := writers.ExecContext(ctx, fmt.Sprintf(migrate, script, found.version, found.checksums)); err != nil {
			return fmt.Errorf("migrate %s to format %d: %w", path, found.version, err)
		}
	}
	return nil
}

func readSQLiteFormat(ctx context.Context, db *sql.DB) (found format, err error) {
	var marked bool
	err = db.QueryRowContext(ctx, `SELECT user_version, EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'agora_schema')
		FROM pragma_user_version`).Scan(&found.version, &marked)
	if err == nil && marked {
		err = db.QueryRowContext(ctx, `SELECT checksums FROM agora_schema`).Scan(&found.checksums)
	}
	return found, err
}
