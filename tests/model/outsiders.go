package model

import (
	"fmt"
	"strings"
)

// Outsiders is a World in which others can come to use what a stack has made.
type Outsiders interface {
	RunOutsider(claim Place)
	MakeVolumeByHand(cluster, name, handle string)
}

// outsider is a pod on a volume's claim, or a hand-made PersistentVolume on its access point. No stack has either.
type outsider struct {
	isPod bool
	place Place
	claim Claim
	// mayBeLeft is set once the program has put the volume in another cluster.
	mayBeLeft bool
}

// canBeSeen reports whether a guard is sure to ask the outsider's cluster. It asks only the component's own.
func (o outsider) canBeSeen(h *history, e event) bool {
	if !o.isPod && !o.mayBeLeft {
		return true
	}
	return e.before.Claims[o.place].UID == o.claim.UID && h.deployed[o.claim.Component].cluster() == o.place.Cluster
}

// addOutsider takes NAME/pod or NAME/volume. It needs a healthy stack, whose guards are all in place.
func (r *run) addOutsider(selector string) {
	name, kind, _ := strings.Cut(selector, "/")
	given := r.history.lastGiven[name]
	place := Place{r.history.deployed[name].cluster(), given.namespace, given.claimName}
	world, isAble := r.world.(Outsiders)
	claim := r.inventory.Claims[place]
	if !isAble || !claim.Bound || !r.history.healthy() {
		return
	}
	if kind == "pod" {
		world.RunOutsider(place)
	} else {
		world.MakeVolumeByHand(place.Cluster, "by-hand", claim.Handle)
	}
	r.history.outsiders = append(r.history.outsiders, outsider{isPod: kind == "pod", place: place, claim: claim})
	r.logf("  used from outside: %s", selector)
	r.Counts["outsider"]++
}

// meetsOutsider reports whether the operation was refused for one.
func (e event) meetsOutsider() bool {
	return e.says("pod default/outsider-") || e.says("pod apps/outsider-") || e.says("PersistentVolume by-hand")
}

// blindToCluster reports whether the cluster did not say who is there. A deletion that can be undone then goes on.
func (e event) blindToCluster() bool {
	return e.Struck != nil && e.Struck.Lasts() && strings.HasPrefix(e.Struck.Calls, "api/get/")
}

func outsidersKeepWhatTheyUse(h *history, e event) string {
	if e.blindToCluster() || h.unguardedIn(e) {
		h.outsiders = nil
	}
	for i, o := range h.outsiders {
		if settings := e.program[o.claim.Component]; settings != nil && settings.cluster() != o.place.Cluster {
			h.outsiders[i].mayBeLeft = true
		}
		_, point := o.claim.ids()
		_, hadPoint := e.before.AccessPoints[point]
		if _, hasPoint := e.after.AccessPoints[point]; hadPoint && !hasPoint && o.canBeSeen(h, e) && !h.since.suspect {
			return fmt.Sprintf("an outsider uses %s, and it was deleted", point)
		}
		if was, is := e.before.Claims[o.place], e.after.Claims[o.place]; o.isPod && is.Terminating && !was.Terminating {
			return fmt.Sprintf("a pod outside the stack uses %s, and it or its volume is Terminating", o.place)
		}
	}
	return ""
}
