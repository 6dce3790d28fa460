package hub_test

import (
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// TestModel takes a store and a model of it through the same random steps, and
// compares them after each. The seed is fixed; to search further:
//
//	go test ./pkg/hub -run TestModel -rapid.seed=0 -rapid.checks=1000
func TestModel(t *testing.T) {
	standard := defaultRapidFlags(t, map[string]string{"seed": "1", "checks": "16", "steps": "150"}) && !testing.Short()
	defaultRapidFlags(t, map[string]string{"nofailfile": "true"})
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			var options []func(*config.Server)
			if database == "PostgreSQL" {
				postgres.Database(t) // a skip must come before rapid starts
				options = append(options, testkit.OnPostgres(t))
			}
			reached := map[transition]int{}
			rapid.Check(t, func(rt *rapid.T) {
				w := newWorld(rt, testkit.StartStore(oneCase{t, rt}, options...), reached)
				rt.Repeat(map[string]func(*rapid.T){"step": w.step, "": w.compare})
				w.compareHistory(rt)
			})
			for _, name := range transitions {
				t.Logf("%5d %s", reached[name], name)
				// Other flags may ask for a single case, which cannot reach everything.
				if standard && reached[name] == 0 {
					t.Errorf("the run never reached: %s", name)
				}
			}
		})
	}
}

// defaultRapidFlags sets those of rapid's flags that the user has not, for this
// test, and reports whether that was all of them.
func defaultRapidFlags(t *testing.T, defaults map[string]string) (all bool) {
	all = true
	for name, value := range defaults {
		f := flag.Lookup("rapid." + name)
		given := os.Getenv("RAPID_"+strings.ToUpper(name)) != ""
		flag.Visit(func(set *flag.Flag) { given = given || set == f })
		if given {
			all = false
			continue
		}
		t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// oneCase lets a store live and fail with one of rapid's cases.
type oneCase struct {
	testing.TB
	rt *rapid.T
}

func (c oneCase) Cleanup(f func())  { c.rt.Cleanup(f) }
func (c oneCase) Fatal(args ...any) { c.rt.Fatal(args...) }
func (c oneCase) Output() io.Writer { return c.rt.Output() }

// oneOf draws with equal odds. rapid's own choices favour the first few values,
// which would starve the rest.
func oneOf[T any](t *rapid.T, label string, values ...T) T {
	index := rapid.Custom(func(t *rapid.T) (n int) {
		for range 10 {
			if n *= 2; rapid.Bool().Draw(t, "bit") {
				n++
			}
		}
		return n * len(values) >> 10
	})
	return values[index.Draw(t, label)]
}

func oneIn(t *rapid.T, n int, label string) bool {
	return oneOf(t, label, append(make([]bool, n-1), true)...)
}

// favouring draws one of values, usually among those that are lively, so that
// steps are not all spent on work that ended long ago. values is not empty.
func favouring[T any](t *rapid.T, label string, values []T, lively func(T) bool) T {
	if best := where(values, lively); len(best) > 0 && !oneIn(t, 4, "any "+label) {
		values = best
	}
	return oneOf(t, label, values...)
}

func where[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !keep(v) })
}
