package hub

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/agora/agora/pkg/agora"
)

// The cost of a hash is OWASP's for Argon2id.
const (
	argonKiB    = 19 << 10
	argonPasses = 2
)

// passwordHash is a hash in the PHC string format.
type passwordHash string

var (
	hashPrefix = fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=1$", argon2.Version, argonKiB, argonPasses)
	// hashSlots bounds the memory and the cores that sign-ins can take from other work.
	hashSlots = make(chan struct{}, 2)

	errHashersBusy error = agora.Errorf(agora.ErrUnavailable, "too many people are signing in at once; try again")
)

const hashPatience = 10 * time.Second

func newPasswordHash(ctx context.Context, password string) (passwordHash, error) {
	if err := agora.CheckPassword(password); err != nil {
		return "", err
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // never fails
	return hashPassword(ctx, password, salt)
}

func hashPassword(ctx context.Context, password string, salt []byte) (passwordHash, error) {
	ctx, cancel := context.WithTimeout(ctx, hashPatience)
	defer cancel()
	select {
	case hashSlots <- struct{}{}:
		defer func() { <-hashSlots }()
	case <-ctx.Done():
		return "", errHashersBusy
	}
	// Keyboards differ in how they compose the same letter.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, argonPasses, argonKiB, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return passwordHash(hashPrefix + encode(salt) + "$" + encode(key)), nil
}

// matches takes as long for an empty hash, which matches nothing, so that its
// time does not tell whether a user exists.
func (h passwordHash) matches(ctx context.Context, password string) (bool, error) {
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(string(h), hashPrefix), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // a damaged hash matches nothing
	again, err := hashPassword(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(again), []byte(h)) == 1, err
}
