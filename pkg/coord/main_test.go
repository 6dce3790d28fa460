package coord_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(postgres.Tests{M: m}) }
