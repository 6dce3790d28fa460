package hub

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"math"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const selectCredentials = `SELECT seq, token_hash, id, node_id, client, scopes, targets, label,
	created_at, expires_at, last_used_at, rotated_at, revoked_at FROM credentials`

var (
	insertCredential = store.SQL(`INSERT INTO credentials (token_hash, id, node_id, client, scopes, targets, label, created_at, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	updateCredential     = store.SQL(`UPDATE credentials SET expires_at = ?, rotated_at = ?, revoked_at = ?, changed_at = ? WHERE seq = ?`)
	lockCredential       = store.SQL(selectCredentials + ` WHERE id = ? AND node_id = ? FOR UPDATE`)
	lockNodeCredentials  = store.SQL(selectCredentials + ` WHERE node_id = ? AND revoked_at = 0 ORDER BY seq FOR UPDATE`)
	selectCredentialPage = store.SQL(selectCredentials + ` WHERE node_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?`)
)

// credential is a row of credentials. Its Status is set only on the wire.
type credential struct {
	seq  int64
	hash string
	agora.Credential
}

func (c *credential) scan(row store.Row) error {
	var scopes, targets string
	err := row.Scan(&c.seq, &c.hash, &c.ID, (*string)(&c.NodeID), (*string)(&c.Client), &scopes, &targets, (*string)(&c.Label),
		(*int64)(&c.CreatedAt), (*int64)(&c.ExpiresAt), (*int64)(&c.LastUsedAt), (*int64)(&c.RotatedAt), (*int64)(&c.RevokedAt))
	c.Scopes, c.Targets = nil, strings.Fields(targets)
	for scope := range strings.FieldsSeq(scopes) {
		c.Scopes = append(c.Scopes, agora.Scope(scope))
	}
	return err
}

func (c *credential) worksAt(now agora.Time) bool {
	return c.RevokedAt == 0 && (c.ExpiresAt == 0 || c.ExpiresAt > now)
}

func (c *credential) wire(now agora.Time) agora.Credential {
	out := c.Credential
	switch {
	case c.RevokedAt != 0:
		out.Status = agora.CredentialRevoked
	case c.RotatedAt != 0:
		out.Status = agora.CredentialRotated
	case !c.worksAt(now):
		out.Status = agora.CredentialExpired
	default:
		out.Status = agora.CredentialActive
	}
	return out
}

// issue stores a new token with the holder, rights and end of life of like.
func issue(tx *store.Tx, like agora.Credential) agora.IssuedCredential {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // never fails
	token := "agora_node_"
	if like.NodeID == "" {
		token = "agora_client_"
	}
	token += base64.RawURLEncoding.EncodeToString(secret)

	c := like
	c.ID, c.Status, c.CreatedAt, c.LastUsedAt = uuid.NewString(), agora.CredentialActive, tx.Now(), 0
	scopes := make([]string, len(c.Scopes))
	for i, scope := range c.Scopes {
		scopes[i] = string(scope)
	}
	tx.Exec(insertCredential, hashToken(token), c.ID, string(c.NodeID), string(c.Client), strings.Join(scopes, " "),
		strings.Join(c.Targets, " "), string(c.Label), int64(c.CreatedAt), int64(c.ExpiresAt))
	return agora.IssuedCredential{Credential: c, Token: token}
}

// CredentialIssue makes a token. Only its hash is stored.
func (c *Caller) CredentialIssue(_ context.Context, p agora.CredentialIssueParams) (issued agora.IssuedCredential, err error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return issued, err
	}
	like := agora.Credential{
		NodeID: agora.Optional(p.NodeID), Client: agora.Optional(p.Client), Label: p.Label,
		Scopes: agora.SortedSet(p.Scopes), Targets: agora.SortedSet(p.Targets),
	}
	if p.NodeID == "" {
		like.Scopes = []agora.Scope{agora.ScopeClient}
	}
	err = c.hub.db.Write(store.Cost{}, func(tx *store.Tx) error {
		if p.ExpiresInSeconds != 0 {
			like.ExpiresAt = tx.Now().AddSeconds(p.ExpiresInSeconds)
		}
		issued = issue(tx, like)
		c.Audit(tx, "credential.issue", issued.Credential.ID, map[string]any{
			"holder": like.Principal().Name, "scopes": like.Scopes, "targets": like.Targets, "expires_at": like.ExpiresAt,
		})
		return nil
	})
	return issued, err
}

// saveCredential stores a shortened life, and applies it to open requests.
func (h *Hub) saveCredential(tx *store.Tx, c *credential) {
	tx.Exec(updateCredential, int64(c.ExpiresAt), int64(c.RotatedAt), int64(c.RevokedAt), int64(tx.Now()), c.seq)
	tx.OnCommit(func() { h.grants.update(c, tx.Now()) })
}

// changeCredential lets f shorten a credential's life.
func (h *Hub) changeCredential(p agora.CredentialParams, f func(*store.Tx, *credential) error) (agora.Credential, error) {
	var stored credential
	err := h.db.Write(store.Cost{Urgent: true}, func(tx *store.Tx) error {
		if err := tx.Query(lockCredential, stored.scan, p.ID, p.NodeID); err != nil {
			return err
		}
		if stored.seq == 0 {
			return agora.Errorf(agora.ErrNotFound, "there is no credential %s", p.ID)
		}
		if err := f(tx, &stored); err != nil {
			return err
		}
		h.saveCredential(tx, &stored)
		return nil
	})
	return stored.wire(h.db.Now()), err
}

// CredentialRotate issues a successor, and lets the old token work for the overlap.
func (c *Caller) CredentialRotate(_ context.Context, p agora.CredentialRotateParams) (issued agora.IssuedCredential, err error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return issued, err
	}
	overlap := agora.DefaultOverlapSeconds
	if p.OverlapSeconds != nil {
		overlap = *p.OverlapSeconds
	}
	_, err = c.hub.changeCredential(p.CredentialParams, func(tx *store.Tx, old *credential) error {
		if status := old.wire(tx.Now()).Status; status != agora.CredentialActive {
			return agora.Errorf(agora.ErrConflict, "credential %s is %s, and only an active one can be rotated; issue a new one", p.ID, status)
		}
		issued = issue(tx, old.Credential)
		old.RotatedAt = tx.Now()
		if end := tx.Now().AddSeconds(overlap); old.worksAt(end) {
			old.ExpiresAt = end
		}
		c.Audit(tx, "credential.rotate", old.ID, map[string]any{
			"holder": old.Principal().Name, "successor": issued.Credential.ID, "expires_at": old.ExpiresAt,
		})
		return nil
	})
	return issued, err
}

// CredentialRevoke ends a token at once, along with its open streams.
func (c *Caller) CredentialRevoke(_ context.Context, p agora.CredentialParams) (agora.Credential, error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return agora.Credential{}, err
	}
	return c.hub.changeCredential(p, func(tx *store.Tx, stored *credential) error {
		if stored.RevokedAt == 0 {
			c.revoke(tx, stored)
		}
		return nil
	})
}

func (c *Caller) revoke(tx *store.Tx, stored *credential) {
	stored.RevokedAt = tx.Now()
	c.Audit(tx, "credential.revoke", stored.ID, map[string]any{"holder": stored.Principal().Name})
}

// revokeTokensOf ends all of a node's tokens that still work.
func (c *Caller) revokeTokensOf(tx *store.Tx, nodeID string) error {
	var all []*credential
	err := tx.Query(lockNodeCredentials, appendRows(&all), nodeID)
	for _, stored := range all {
		if stored.worksAt(tx.Now()) {
			c.revoke(tx, stored)
			c.hub.saveCredential(tx, stored)
		}
	}
	return err
}

// CredentialList returns a page of a node's credentials, or of the client tokens.
func (c *Caller) CredentialList(ctx context.Context, p agora.CredentialListParams) (agora.CredentialList, error) {
	if err := admit(c, agora.ScopeAdmin, "", p); err != nil {
		return agora.CredentialList{}, err
	}
	before, err := NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.CredentialList{}, err
	}
	page, now := Pager[agora.Credential]{Limit: p.Size(100, 200)}, c.hub.db.Now()
	err = c.hub.db.Reader(ctx).Query(selectCredentialPage, func(row store.Row) error {
		var stored credential
		if err := stored.scan(row); err != nil {
			return err
		}
		if g, _ := c.hub.grants.find(stored.hash); g != nil {
			stored.LastUsedAt = max(stored.LastUsedAt, agora.Time(g.usedAt.Load()))
		}
		return page.Add(stored.wire(now), FormatCursor(stored.seq), 0)
	}, p.NodeID, before, page.Limit+1)
	return agora.CredentialList{Credentials: page.Items, NextCursor: page.Next}, err
}
