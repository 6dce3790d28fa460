package hub

import (
	"hash/maphash"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// idBurst is about as long as a busy store takes for a few commits.
const idBurst = 8 * time.Millisecond

var idSeed = maphash.MakeSeed()

// newDispatchID returns a random id whose first three digits are those of the others
// made in the same burst. A commit then writes one page of the index of ids, and not
// one for each dispatch. Ids in order of time would do that too, but could not be
// told apart by a short prefix.
func newDispatchID() string {
	id, shared := uuid.New(), maphash.Comparable(idSeed, time.Now().UnixNano()/int64(idBurst))
	id[0], id[1] = byte(shared>>8), byte(shared)&0xf0|id[1]&0x0f
	return agora.DispatchIDPrefix + id.String()
}
