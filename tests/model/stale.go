package model

import (
	"regexp"
	"slices"
	"strings"
)

// The state is wrong until a refresh if something was deleted by hand, or if a provider's call took effect and lost its
// answer. The plugin has to find that out, with the two exceptions that docs/reference/deletion-and-recovery.md states: it does not read a
// backup plan's selection, and it cannot read what the caller is denied.

var (
	unreadChildStep = regexp.MustCompile(`^step/(?:update|delete)/([a-z]+)-(?:.*-)?(backup-selection)$`)
	// hiddenByDenial says what each lookup is needed to see.
	hiddenByDenial = map[string]string{
		"getNetworkInterfaces": "mount-target", "getNetworkInterface": "mount-target",
		"getSecurityGroupRules": "rule", "getSecurityGroupRule": "rule",
		"getSecurityGroups": "mount-target rule", "getAccessPoints": "access-point",
	}
)

// lostResponse reports whether a step took effect and failed. A deletion has no state in which it is not ready.
func (e event) lostResponse() bool {
	return e.Struck != nil && (e.Struck.Kind == Lost || e.Struck.Kind == Unready && strings.HasPrefix(e.Struck.Calls, "step/delete/"))
}

func (h *history) noteStale(e event) {
	if e.Command == Refresh && !e.Failed {
		h.since.stale = nil
	}
	if e.lostResponse() {
		if match := unreadChildStep.FindStringSubmatch(e.Struck.Calls); match != nil {
			h.since.stale = append(h.since.stale, match[1]+"/"+match[2])
		}
	}
}

// unknowable lists, as NAME/PART, what the state may be wrong about without the plugin's being able to tell.
func (h *history) unknowable(e event) []string {
	if e.Refresh || e.step.Refresh {
		return nil
	}
	parts := slices.Clone(h.since.stale)
	if e.deniedRead() && (h.since.suspect || h.since.lostResponse) {
		for part := range strings.FieldsSeq(hiddenByDenial[strings.TrimPrefix(e.Struck.Calls, "lookup/get/")]) {
			for name := range e.program {
				parts = append(parts, name+"/"+part)
			}
		}
	}
	return parts
}

func (e event) excuses(component, part string) bool {
	return slices.Contains(e.unknowable, component+"/"+part)
}

const throughputWarning = "the file system's throughput is"

// foundOtherThroughput reports whether the preview shows only what the update has warned of. The AWS provider sends what differs
// from the state, and only then reads the throughput that a call with a lost answer had set.
func foundOtherThroughput(update, preview event) bool {
	isOther := func(change string) bool {
		return !strings.HasPrefix(change, "update ") || !strings.HasSuffix(change, "-file-system")
	}
	return update.warns(throughputWarning) && !preview.Failed && !slices.ContainsFunc(preview.Changes, isOther)
}

// requireRepair follows an update that needed an excuse with one that has none.
func (r *run) requireRepair() {
	strict := r.last
	if strict.unknowable = nil; everyClaimMountable(r.history, strict) == "" {
		return
	}
	r.Counts[ExcusedStale] = 1
	r.operate(Operation{Command: Up, Flags: Flags{Refresh: true}, Fault: r.last.lastingDenial()})
	// A new access point needs a new claim, and under a fixed name it is the user who has to make room for that.
	if r.Violation == nil && r.last.Failed && !r.last.says("[claim-name-fixed]") && !r.last.says("[volume-name-fixed]") {
		r.Violation = &Violation{"refresh-repairs", "the state was wrong, and the update with --refresh fails"}
	}
}
