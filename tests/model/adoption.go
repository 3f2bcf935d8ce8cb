package model

import (
	"slices"
	"strings"
)

// The names of someone else's claims in each cluster's default namespace, and of the PersistentVolume of the bound one.
const (
	theirPendingClaim = "theirs"
	theirBoundClaim   = "theirs-bound"
	theirVolume       = "theirs"
)

func claimKey(cluster, name string) string {
	return "persistentvolumeclaims " + Place{cluster, "default", name}.String()
}

// adopts lists the keys of Inventory.Foreign that the update's program asks to take over.
func (e event) adopts() (keys []string) {
	for _, settings := range e.program {
		id := settings["attachFileSystemId"]
		// Once its adopted mount targets are gone, a file system can be attached like any other.
		if e.Command == Up && id != "" && len(e.before.FileSystems[id].Targets) == 0 {
			keys = append(keys, "the policy of "+id, "the backups of "+id)
		}
		// With the user's groups, only a tag on the file system can say whose the mount targets are.
		attached := slices.Contains(keys, "the policy of "+id) || e.askedFor["the policy of "+id]
		if e.Command == Up && attached && settings["securityGroupIds"] != "" {
			keys = append(keys, "the manager of "+id)
		}
		if e.Command != Up || settings["adopt"] == "" {
			continue
		}
		if id != "" {
			keys = append(keys, id, "the backups of "+id, "the manager of "+id)
		}
		for _, target := range e.before.FileSystems[id].Targets {
			keys = append(keys, target.ID)
		}
		if settings.namespace() != "default" {
			continue
		}
		keys = append(keys, claimKey(settings.cluster(), settings["claimName"]))
		if settings["claimName"] == theirBoundClaim {
			keys = append(keys, "persistentvolumes "+Place{settings.cluster(), "", theirVolume}.String())
		}
	}
	return keys
}

func (h *history) noteAdoptions(e event) {
	for _, key := range e.adopts() {
		h.askedFor[key] = true
		// Their pods use a pair that has been marked as the component's, so leaving it again is a change.
		h.since.movedOn = h.since.movedOn || strings.HasPrefix(key, "persistentvolumes ") && e.before.Foreign[key] != e.after.Foreign[key]
		// The file system itself is never the component's to delete.
		if _, isFileSystem := e.before.FileSystems[key]; !isFileSystem && e.delivers() {
			h.adopted[key] = true
		}
	}
	// A claim that waits for a volume has no data, and is the component's from the first try.
	for _, settings := range e.program {
		if key := claimKey(settings.cluster(), theirPendingClaim); h.askedFor[key] {
			h.adopted[key] = true
			// Its pods start once it is bound, even if the update fails before the claim is marked as the component's.
			place := Place{settings.cluster(), "default", theirPendingClaim}
			h.since.movedOn = h.since.movedOn || e.after.Claims[place].Bound && !e.before.Claims[place].Bound
		}
	}
}

// delivers reports whether the components that adopt have given the program their outputs.
func (e event) delivers() bool {
	for name, settings := range e.program {
		if _, delivered := e.delivered[name]; settings["adopt"] != "" && !delivered {
			return false
		}
	}
	return true
}
