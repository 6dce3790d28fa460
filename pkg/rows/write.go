package rows

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Write is [hub.Hub.Write] for a change that yields a record. Unless the change is
// committed, the record is the zero value.
func Write[T any](c *hub.Caller, cost store.Cost, change func(*hub.Tx) (T, error)) (T, error) {
	var record T
	err := c.Hub().Write(cost, func(tx *hub.Tx) (err error) {
		record, err = change(tx)
		return err
	})
	return Written(record, err)
}

// Written returns a record, unless its write failed.
func Written[T any](record T, err error) (T, error) {
	if err != nil {
		return *new(T), err
	}
	return record, nil
}

// ErrKeyTaken refuses an idempotency key with which another request made the record id.
func ErrKeyTaken(id string) error {
	return &agora.Error{Code: agora.ErrConflict, Field: "idempotency_key",
		Message: "idempotency_key already belongs to " + id + ", which has another request; use a new key"}
}
