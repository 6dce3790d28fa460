package signing_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/agora/agora/signing"
)

func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	signature, _ := signing.Sign(private, []byte(`{"b": 2, "a": 1}`))

	trust := signing.Trust{}
	_ = trust.Add("acme:1", public, time.Time{})
	key, _ := trust.Key("acme:1")
	fmt.Println(signing.Verify(key, []byte(`{"a":1,"b":2}`), signature))
	fmt.Println(errors.Is(signing.Verify(key, []byte(`{"a":1,"b":3}`), signature), signing.ErrMismatch))
	// Output:
	// <nil>
	// true
}
