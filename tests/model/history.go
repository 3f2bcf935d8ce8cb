package model

import (
	"maps"
	"slices"
)

// history is what the user knows of a stack. The invariants judge each operation by it.
type history struct {
	// holdsData has the file systems on which a claim was ever Bound, or whose ID a program ever got.
	holdsData map[string]bool
	// views remembers access points, as one that is deleted goes on serving its clients.
	views map[string]View
	// shown holds the files that each component last offered, and lastGiven its outputs then.
	shown     map[string]View
	lastGiven map[string]delivery
	// hadClaim has the volumes in the stack that ever had a claim, Bound or not.
	hadClaim map[string]bool
	// triedIn holds the cluster of each component's last update.
	triedIn map[string]string
	// askedFor has the keys of Inventory.Foreign that an update has tried to adopt, and adopted those that one has.
	askedFor, adopted map[string]bool

	outsiders []outsider
	second    secondStack
	// madeBy holds the stackName.born of the component that created each file system.
	madeBy map[string]int
	// renamed is set once a component has been renamed without an alias, and operatedOn once the state has been edited.
	renamed, operatedOn bool

	// deployed is the last program that was deployed in full, and deployedClaims the UIDs of the Bound claims then.
	deployed       Program
	deployedClaims map[Place]string
	deployedNames  stackNames
	since          sinceDeployed
	// afterDenial is set once an update has finished without a check that it was denied.
	afterDenial bool
	// mayHaveOrphans is set once a lost response may have left something that no stack knows.
	mayHaveOrphans bool
}

// sinceDeployed is what has happened since the stack was last deployed in full.
type sinceDeployed struct {
	// consents are the refusals whose tokens the user has set.
	consents []refusal
	// deletable has the components whose deletionPolicy was delete, then or in any attempt since.
	deletable map[string]bool
	// protected has those that were protected, then and in every attempt since.
	protected map[string]bool
	// attempted is set once an update or a destroy has run.
	attempted bool
	// suspect is set if an update may rightly be refused: after drift, or if the last one had to skip a check.
	suspect bool
	// movedOn is set once there is no simple way back: a new claim is Bound, a file system was swapped, a removal began,
	// a replication was ended, or the replacement of all mount targets was confirmed.
	movedOn bool
	// lostResponse is set once something may exist that the stack does not know.
	lostResponse bool
	// stale lists, as NAME/SUFFIX, the backup selections about which the state may be wrong.
	stale []string
	// predecessors has the components that have been renamed without an alias.
	predecessors map[string]predecessor
	// whole holds the file system of each component that created one, until anything but a rename may have begun to remove it.
	whole map[string]string
	// unguarded is set once the state has been edited, and onlySurgery while nothing else has happened.
	unguarded, onlySurgery bool
	// onlyRefused is set while each attempt has ended at a guard's refusal.
	onlyRefused bool
	// secondStackCame is set once the second stack has made an access point after an attempt.
	secondStackCame bool
	// added holds the settings with which each new component was first delivered.
	added Program
	// recordLost has the components whose memo was taken out of the state.
	recordLost map[string]bool
}

func newHistory(site Site) *history {
	h := &history{
		holdsData: map[string]bool{}, views: map[string]View{}, shown: map[string]View{},
		lastGiven: map[string]delivery{}, hadClaim: map[string]bool{}, triedIn: map[string]string{},
		askedFor: map[string]bool{}, adopted: map[string]bool{}, madeBy: map[string]int{},
	}
	for _, id := range site.FileSystems {
		h.holdsData[id] = true
	}
	h.noteDeployed(Program{}, Inventory{})
	return h
}

// event is an operation with all that the invariants need to know of it.
type event struct {
	Operation
	Outcome
	site  Site
	step  Step
	names stackNames
	// program has the deployed value of each setting whose changes are ignored.
	program       Program
	delivered     map[string]delivery
	before, after Inventory
	// protectsAll is set if the stack has that transform.
	protectsAll bool
	// opaqueTags is the deployment's.
	opaqueTags string
	// unknowable holds the excuses of stale.go.
	unknowable []string
	// strict withdraws the excuses for a failed revert, a leak and a lost backup selection.
	strict bool
	// askedFor, deployed and afterDenial are the history's.
	askedFor    map[string]bool
	deployed    Program
	afterDenial bool
}

// removes reports whether the user asked for the component to go.
func (e event) removes(component string) bool {
	return e.Command == Destroy || e.Command == Up && e.program[component] == nil
}

// complete reports whether the operation brought the whole stack to the program.
func (e event) complete() bool { return e.Command == Up && !e.Failed && !e.Partial() }

func (e event) claimOf(component string) Place {
	given := e.delivered[component]
	return Place{e.program[component].cluster(), given.namespace, given.claimName}
}

func boundClaims(inventory Inventory) map[Place]string {
	bound := map[Place]string{}
	for place, claim := range inventory.Claims {
		if claim.Bound && claim.Component != "" && !claim.isOfSecondStack() {
			bound[place] = claim.UID
		}
	}
	return bound
}

func (h *history) noteDeployed(program Program, inventory Inventory) {
	h.deployed, h.deployedClaims = program.clone(), boundClaims(inventory)
	h.since = sinceDeployed{
		deletable: map[string]bool{}, protected: map[string]bool{}, added: Program{},
		predecessors: map[string]predecessor{}, whole: map[string]string{}, recordLost: map[string]bool{},
	}
	h.notePolicies(program)
	for name, settings := range program {
		if name != driverName && settings.createsFileSystem() {
			h.since.whole[name] = h.fileSystemOf(name)
		}
	}
}

func (h *history) fileSystemOf(component string) string { return h.lastGiven[component].fileSystemID }

func (h *history) isAsDeployed(program Program) bool {
	return maps.EqualFunc(program, h.deployed, maps.Equal) && len(h.since.predecessors) == 0
}

// remembered returns the deployed settings of the components whose past the state has under their present names.
func (h *history) remembered() Program {
	program := maps.Clone(h.since.added)
	maps.Copy(program, h.deployed)
	maps.DeleteFunc(program, func(name string, _ Settings) bool {
		_, isRenamed := h.since.predecessors[name]
		return isRenamed || h.since.recordLost[name]
	})
	return program
}

// outlivedItsName reports whether the file system's creator has since been renamed without an alias, or that was undone.
func (h *history) outlivedItsName(id string, e event) bool {
	return e.Command == Up && h.madeBy[id] != e.names[e.before.FileSystems[id].creator()].born
}

func (h *history) notePolicies(program Program) {
	for name, settings := range program {
		if settings.deletesFileSystem() {
			h.since.deletable[name] = true
		}
	}
}

// note adds an operation that the invariants have passed. urns lists the stack's resources.
func (h *history) note(e event, urns func() []string) {
	if h.noteStale(e); e.Command == Preview || e.Command == Refresh {
		return
	}
	h.since.onlyRefused = (h.healthy() || h.since.onlyRefused) && e.meetsGuard()
	h.since.attempted, h.since.onlySurgery = true, false
	maps.DeleteFunc(h.since.whole, func(name, _ string) bool {
		_, delivered := e.delivered[h.successorOf(name, e)]
		return !delivered
	})
	for id, fs := range e.after.FileSystems {
		if _, existed := e.before.FileSystems[id]; !existed {
			h.madeBy[id] = e.names[fs.creator()].born
		}
	}
	h.since.lostResponse = h.since.lostResponse || e.lostResponse()
	h.mayHaveOrphans = h.mayHaveOrphans || e.lostResponse()
	if e.Command == Up || e.RunProgram {
		h.notePolicies(e.program)
		maps.DeleteFunc(h.since.protected, func(name string, _ bool) bool { return e.unprotects(name) })
	}
	for _, claim := range e.after.Claims {
		h.hadClaim[claim.Component] = true
		if id, _ := claim.ids(); claim.Bound {
			h.holdsData[id] = true
		}
	}
	for name, given := range e.delivered {
		h.holdsData[given.fileSystemID], h.lastGiven[name] = true, given
		if h.deployed[name] == nil && h.since.added[name] == nil {
			h.since.added[name] = e.program[name]
		}
	}
	// The plugin cannot tell whether manifests have been applied, or what is in a cluster that the volume has left.
	for name, settings := range e.program {
		if former, tried := h.triedIn[name]; settings.rendered() || tried && former != settings.cluster() {
			h.hadClaim[name] = true
		}
		h.triedIn[name] = settings.cluster()
	}
	h.noteAdoptions(e)
	for _, offer := range h.offers(e) {
		if was, known := h.shown[offer.component]; known && was != offer.View {
			h.since.movedOn = true
		}
		h.shown[offer.component] = offer.View
	}
	if !maps.Equal(h.deployedClaims, boundClaims(e.after)) {
		h.since.movedOn = true
	}
	for id, was := range e.before.FileSystems {
		h.since.movedOn = h.since.movedOn || was.ReplicaRegion != "" && was.ReplicaRegion != e.after.FileSystems[id].ReplicaRegion
	}
	for name := range e.program {
		h.since.movedOn = h.since.movedOn || h.consented(name, "ipAddressType")
	}
	h.forgetRemoved(e, urns)

	if e.complete() {
		h.noteDeployed(e.program, e.after)
		h.deployedNames = e.names
		for name := range e.program {
			h.since.protected[name] = !e.unprotects(name)
		}
		h.since.suspect, h.afterDenial = e.deniedRead(), h.afterDenial || e.deniedRead()
	} else if e.Command == Destroy && !e.Failed && !e.Partial() {
		h.noteDeployed(Program{}, e.after)
		// With the program, a destroy of an empty stack creates its components and providers, and leaves them.
		h.since.attempted = len(urns()) > 0
	}
}

// forgetRemoved lets a component start again once its removal has taken its claims.
func (h *history) forgetRemoved(e event, urns func() []string) {
	inStack := func(name string) bool {
		return slices.ContainsFunc(urns(), func(urn string) bool { return componentOf(urn) == name })
	}
	for name := range h.shown {
		if !e.removes(name) {
			continue
		}
		h.since.movedOn = true
		// A claim that has just been adopted outlasts its component.
		if !inStack(name) || !slices.ContainsFunc(slices.Collect(maps.Values(e.after.Claims)), func(c Claim) bool { return c.Component == name }) {
			delete(h.shown, name)
			delete(h.since.added, name)
		}
	}
	for name := range h.hadClaim {
		if name != "" && e.removes(name) && !inStack(name) {
			delete(h.hadClaim, name)
		}
	}
}

// offer is a component's files as the program or a workload got them.
type offer struct {
	component string
	View
}

// offers lists what the operation gave to the program, and to workloads that are new or changed.
func (h *history) offers(e event) (offers []offer) {
	add := func(component string, place Place) {
		// A volume that is left out goes on naming the claim of its manifests, which nobody applies here.
		isOnlyNamed := e.Partial() && h.deployed[component].rendered() && e.after.Claims[place].Component != component
		if view, known := h.viewOf(e.after.Claims[place]); known && !isOnlyNamed {
			offers = append(offers, offer{component, view})
		}
	}
	for name, given := range e.delivered {
		switch view, known := h.views[given.accessPointID]; {
		case !isVolume(name):
			offers = append(offers, offer{name, View{FileSystemID: given.fileSystemID}})
		case !e.program[name].rendered():
			add(name, e.claimOf(name))
		case known:
			offers = append(offers, offer{name, view})
		}
	}
	for place, workload := range e.after.Workloads {
		if e.before.Claims[e.before.Workloads[place].Claim].Handle != e.after.Claims[workload.Claim].Handle {
			add(workload.Component, workload.Claim)
		}
	}
	return offers
}

func (h *history) viewOf(claim Claim) (View, bool) {
	_, accessPointID := claim.ids()
	view, known := h.views[accessPointID]
	return view, known && claim.Bound
}
