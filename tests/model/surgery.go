package model

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Surgeon is a World whose state can be edited.
type Surgeon interface {
	// DeleteFromState is `pulumi state delete --target-dependents --force`.
	DeleteFromState(urn string)
	// CutFromState takes out one resource alone, as an edit of an exported state does.
	CutFromState(urn string)
	LoseState()
}

// forget takes a selector as --target does, and ** for the whole state.
func (r *run) forget(selector string, withDependents bool) {
	world, isAble := r.world.(Surgeon)
	if !isAble {
		return
	}
	before := r.world.URNs()
	fits := regexp.MustCompile("^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^:]*").Replace(regexp.QuoteMeta(r.resolveSelector(selector))) + "$")
	first := slices.IndexFunc(before, fits.MatchString)
	switch {
	case first < 0:
		return
	case selector == "**":
		world.LoseState()
	case withDependents:
		world.DeleteFromState(before[first])
	default:
		world.CutFromState(before[first])
	}
	left := r.world.URNs()
	gone := slices.DeleteFunc(before, func(urn string) bool { return slices.Contains(left, urn) })
	if len(gone) == 0 {
		return
	}
	r.history.noteSurgery(gone)
	r.logf("  deleted from the state: %s, %d resources", selector, len(gone))
	r.Counts["state surgery"]++
}

func (h *history) noteSurgery(gone []string) {
	h.since.onlySurgery = h.healthy() || h.since.onlySurgery
	h.since.suspect, h.since.unguarded, h.operatedOn = true, true, true
	for _, urn := range gone {
		name := componentOf(urn)
		delete(h.since.protected, name)
		delete(h.since.whole, name)
		if strings.HasSuffix(urn, "-memo") {
			h.since.recordLost[name] = true
		}
	}
}

// changedUnseen reports whether the state has no record of the component, and nothing else can show a change: its inputs
// or its name were edited too, so were those of its file system's owner, its former file system has been deleted by hand,
// or the caller may not look for that.
func (h *history) changedUnseen(component string, e event) bool {
	isEdited := !maps.Equal(e.program[component].inputs(), h.deployed[component].inputs()) ||
		e.names[component].address != h.deployedNames[component].address
	_, exists := e.before.FileSystems[h.shown[component].FileSystemID]
	followsOne := e.program[component]["fileSystemId"] == "output:"+sharedName && h.changedUnseen(sharedName, e)
	return h.since.recordLost[component] && (isEdited || followsOne || !exists || e.deniedRead())
}

// unguardedIn reports whether the operation deletes things although guards may have been taken out of the state. Pulumi
// then does not call the plugin at all.
func (h *history) unguardedIn(e event) bool {
	removesOne := slices.ContainsFunc(slices.Collect(maps.Keys(h.shown)), e.removes)
	return h.since.unguarded && (e.Command == Destroy || removesOne || e.Replaces != nil || !h.isAsDeployed(e.program))
}

// meetsOwnSelection reports whether the only resource that failed is a backup plan's selection, which exists. Its import ID
// is not its ID, so Pulumi would replace a recorded one that had the option. The manual has the command that deletes it.
func (e event) meetsOwnSelection() bool {
	return e.says("AlreadyExistsException") && !slices.ContainsFunc(e.Errors, func(d Diagnostic) bool {
		return componentOf(d.URN) != "" && !strings.HasSuffix(d.URN, "-backup-selection")
	})
}

// surgeryIsExplained requires that what is missing from the state is taken back or refused, and never run into.
func surgeryIsExplained(h *history, e event) string {
	if !e.Failed || e.Command == Destroy || !h.since.onlySurgery || !h.isAsDeployed(e.program) || !e.undisturbed() || e.hasFinding() {
		return ""
	}
	if e.meetsOwnSelection() && !e.strict {
		return ""
	}
	return "the program is as it was deployed, and after the edit of the state the " + string(e.Command) + " fails without a refusal"
}
