// Package faults shows that whatever goes wrong during an update, the next one converges and leaves no orphan.
// It tries a seeded sample of the fault points, and all of them when EKSEFS_SOAK is set.
package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

const (
	seed = 1
	// soakWorkers exceeds the number of cores, as most of an update is spent in the providers' waiters.
	soakWorkers = 4
)

var soak = os.Getenv("EKSEFS_SOAK") != ""

// tryEach runs the trials, or a sample of them. Faults act on a whole sandbox, so each worker has its own, and
// the first worker takes over the given one.
func tryEach[T fmt.Stringer](t *testing.T, first *h.World, trials []T, sampleSize int, try func(*testing.T, *h.World, T)) {
	workers := soakWorkers
	if !soak {
		random := rand.New(rand.NewPCG(seed, seed)) //nolint:gosec // The sample has to repeat.
		trials = slices.Clone(trials)
		random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
		trials, workers = trials[:sampleSize], 1
	}
	for worker := range workers {
		t.Run(fmt.Sprint("worker-", worker), func(t *testing.T) {
			t.Parallel()
			world := first
			for i := worker; i < len(trials); i += workers {
				if world == nil || worker > 0 && i == worker {
					world = h.Start(t, sandbox.Options{})
				}
				// A failed trial may leave a driver behind, which would fail every later one.
				if !t.Run(trials[i].String(), func(t *testing.T) { try(t, world, trials[i]) }) {
					world = nil
				}
			}
		})
	}
}
