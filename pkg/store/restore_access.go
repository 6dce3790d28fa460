package store

import (
	"database/sql"
	"errors"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// withdrawAccess takes from the restored store the tokens, users, passwords and sessions
// that the old one shows to have ended. It adds nobody, and leaves alone all that the
// old store never knew, since that may be a new home's or another server's.
// The tokens commit first, so that damage to another table does not undo them.
const withdrawAccess = `
UPDATE main.credentials AS c SET expires_at = o.expires_at, rotated_at = o.rotated_at, revoked_at = o.revoked_at, changed_at = o.changed_at
	FROM old.credentials o WHERE o.token_hash = c.token_hash AND o.changed_at > c.changed_at AND c.revoked_at = 0;
BEGIN;
CREATE TEMP TABLE since AS SELECT at, actor, action, subject, details FROM old.audit
	JOIN main.users ON subject = 'user:' || username AND at >= created_at WHERE action IN ('user.remove', 'user.passwd')
	EXCEPT SELECT at, actor, action, subject, details FROM main.audit;
INSERT INTO main.audit (at, actor, action, subject, details) SELECT * FROM since ORDER BY at; -- for the next restore too
DELETE FROM main.users WHERE 'user:' || username IN (SELECT subject FROM since WHERE action = 'user.remove');
UPDATE main.users AS u SET password_hash = o.password_hash FROM old.users o
	WHERE o.username = u.username AND o.created_at = u.created_at AND 'user:' || u.username IN (SELECT subject FROM since);
DELETE FROM main.sign_ins WHERE username NOT IN (SELECT username FROM main.users)
	OR secret_hash NOT IN (SELECT secret_hash FROM old.sign_ins) AND username IN (SELECT username FROM main.users JOIN old.users USING (username, created_at));
COMMIT`

// keepShutOut spares a restore from letting back in whoever was shut out after the
// backup. An old store that cannot be read, which is why many restore, stops nothing.
func (r *replacement) keepShutOut() error {
	if err := checkHeader(r.path); errors.Is(err, ErrNoStore) {
		return nil
	} else if err != nil {
		return err
	}
	next, err := sql.Open("sqlite", sqliteDSN(r.next, "rw", syncAlways, syncFully))
	if err != nil {
		return err
	}
	_, err = next.Exec(`ATTACH ? AS old; `+withdrawAccess, sqliteDSN(r.path, "ro"))
	if isDamage(err) || sqliteCode(err) == sqlite3.SQLITE_ERROR { // or it has other tables
		err = nil
	}
	if err := errors.Join(err, next.Close()); err != nil {
		return fmt.Errorf("carry over the revocations in %s: %w", r.path, err)
	}
	return nil
}
