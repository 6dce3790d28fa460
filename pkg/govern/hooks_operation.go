package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// leasesFreed starts the steps that waited for a lease in a checkout. The scheduler is to fill it in.
func leasesFreed(*hub.Tx, agora.Checkout) error { return nil }

// requirementDecided steps the task whose requirement was allowed or denied. The scheduler is to fill it in.
func requirementDecided(*hub.Tx, agora.Consent) error { return nil }
