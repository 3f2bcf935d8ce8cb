package faults

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

// everyWrite makes every kind of AWS resource that the package has. Editing it changes each of them.
func everyWrite(driver, volume h.Inputs) func(*h.Program) {
	return func(p *h.Program) {
		p.Driver("efs", h.Inputs{"method": "addon", "identity": "podIdentity", "dynamicProvisioning": true, "iamMounts": true}.With(driver))
		p.Volume("data", h.Inputs{"storage": h.Inputs{"deletionPolicy": "delete", "infrequentAccessAfterDays": 30}}.With(volume))
	}
}

// phase is one operation in a stack's life, with what a clean run of it writes and leaves.
type phase struct {
	name, operation string
	program         func(*h.Program)
	writes          []write
	leaves          inventory
}

// write is the nth call of an action within a phase.
type write struct {
	action string
	nth    int
}

func life() []phase {
	tags := h.Inputs{"team": "storage"}
	return []phase{
		{name: "create", operation: "up", program: everyWrite(nil, nil)},
		{name: "edit", operation: "up", program: everyWrite(
			h.Inputs{"tags": tags, "values": h.Inputs{"useFIPS": false}},
			h.Inputs{"tags": tags, "directoryMode": "0750", "skipChecks": []any{"directory-mode-kept"},
				"network": h.Inputs{"clientCidrs": []any{"10.9.0.0/16"}},
				"access":  h.Inputs{"allowRoot": true},
				"storage": h.Inputs{"throughputMode": "bursting", "infrequentAccessAfterDays": 7, "backups": false}})},
		{name: "destroy", operation: "destroy"},
	}
}

// record lives through a clean life, so that the fault points follow the product and no list is kept by hand.
func record(t *testing.T, w *h.World) []phase {
	before, stack, phases := takeInventory(t, w), w.Stack(t), life()
	for i := range phases {
		w.Front().ResetCalls()
		result := stack.Try(phases[i].operation, phases[i].program)
		require.NoError(t, result.Err, result.Text)
		calls := map[string]int{}
		for _, call := range w.Front().Calls().Writes() {
			calls[call.Name()]++
		}
		for _, action := range slices.Sorted(maps.Keys(calls)) {
			for nth := 1; nth <= calls[action]; nth++ {
				phases[i].writes = append(phases[i].writes, write{action, nth})
			}
		}
		phases[i].leaves = takeInventory(t, w)
	}
	require.Equal(t, before.FileSystems+1, phases[0].leaves.FileSystems)
	require.Equal(t, before, phases[2].leaves)
	return phases
}

func faultsHit(w *h.World) int {
	return len(slices.DeleteFunc(w.Front().Calls(), func(call awsfront.Call) bool { return call.Fault == "" }))
}

// survive runs a phase under the faults until it succeeds. Only a run that met a new fault may fail.
func (p phase) survive(t *testing.T, w *h.World, stack *h.Stack, faults ...awsfront.Fault) {
	w.Front().ResetCalls()
	for _, fault := range faults {
		defer w.Front().Inject(fault)()
	}
	recovered := false
	result := h.Result{}
	for hits := 0; ; hits, recovered = faultsHit(w), true {
		if result = stack.Try(p.operation, p.program); result.Err == nil {
			break
		}
		require.Greater(t, faultsHit(w), hits, "%s failed without a new fault:\n%s", p.name, result.Text)
	}
	require.GreaterOrEqual(t, faultsHit(w), min(len(faults), 1), "the fault never struck in %s", p.name)
	require.Equal(t, p.leaves, takeInventory(t, w), "after %s:\n%s", p.name, result.Text)
	if p.program != nil {
		w.RequireMounts(t, result.Of("data"))
		if recovered {
			stack.RequireSettled(p.program)
		}
	}
}

// trial is one life with a fault at the nth write of each phase, where it has that many.
type trial struct {
	kind awsfront.FaultKind
	nth  int
	name string
}

func (t trial) String() string { return t.name }

func TestAFaultAtEachAWSWrite(t *testing.T) {
	t.Parallel()
	w := h.Start(t, sandbox.Options{})
	phases := record(t, w)

	// Lost responses are the faults that leave something behind, so every run meets all of them once.
	survived := t.Run("the first response of every action is lost", func(t *testing.T) {
		stack := w.Stack(t)
		for _, p := range phases {
			var faults []awsfront.Fault
			for _, write := range p.writes {
				if write.nth == 1 {
					faults = append(faults, awsfront.Fault{Kind: awsfront.LostResponse, Action: write.action})
				}
			}
			p.survive(t, w, stack, faults...)
		}
	})

	require.True(t, survived, "what it left behind would fail the trials")

	var trials []trial
	points := 0
	for _, kind := range []awsfront.FaultKind{awsfront.LostResponse, awsfront.ServerError, awsfront.Throttle} {
		for nth := range max(len(phases[0].writes), len(phases[1].writes), len(phases[2].writes)) {
			name := fmt.Sprint(kind, nth)
			for _, p := range phases {
				if nth < len(p.writes) {
					name += "," + p.writes[nth].action
					points++
				}
			}
			trials = append(trials, trial{kind, nth, name})
		}
	}
	t.Logf("%d fault points: 3 kinds at %d writes of create, %d of edit and %d of destroy",
		points, len(phases[0].writes), len(phases[1].writes), len(phases[2].writes))

	tryEach(t, w, trials, 1, func(t *testing.T, w *h.World, trial trial) {
		stack := w.Stack(t)
		for _, p := range phases {
			var faults []awsfront.Fault
			if trial.nth < len(p.writes) {
				faults = append(faults, awsfront.Fault{Kind: trial.kind, Action: p.writes[trial.nth].action, Nth: p.writes[trial.nth].nth})
			}
			p.survive(t, w, stack, faults...)
		}
	})
}
