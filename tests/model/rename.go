package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// parentType starts the type of each component of the program's own that another is moved under.
const parentType = "shop:index:Storage"

// stackNames holds what has become of each component's name. Sequences go on using the first.
type stackNames map[string]stackName

// address is what a component's URN has beyond its type and its first name.
type address struct {
	// suffix starts with a hyphen, so that componentOf still finds the first name.
	suffix string
	// parent is a type, or empty at the top of the stack.
	parent string
}

type stackName struct {
	address
	aliases []alias
	// born is the step that last renamed or moved the component without an alias. To Pulumi, that made it another one.
	born int
}

type alias struct{ name, parent string }

func baseName(component string, settings Settings) string { return cmp.Or(settings["name"], component) }

func (n stackNames) of(component string, settings Settings) string {
	return baseName(component, settings) + n[component].suffix
}

// typeChain returns the part of the component's URN that has its parent's type and its own.
func (n stackNames) typeChain(component string) string {
	return strings.TrimPrefix(n[component].parent+"$"+typeOf(component), "$")
}

// urnEnd returns the component's URN without the stack and the project.
func (n stackNames) urnEnd(component string, settings Settings) string {
	return "::" + n.typeChain(component) + "::" + n.of(component, settings)
}

// alias takes NAME or NAME/parent. It does nothing if the program has no such component.
func (r *run) alias(selector string) {
	component, _, moves := strings.Cut(selector, "/")
	if r.program[component] == nil {
		return
	}
	name := r.names[component]
	name.aliases = append(slices.Clone(name.aliases), alias{r.names.of(component, r.program[component]), name.parent})
	if moves {
		name.parent = fmt.Sprint(parentType, len(r.Sequence))
	} else {
		name.suffix += "-aliased"
	}
	r.names[component] = name
	r.Counts["alias"]++
}

// predecessor is a component as it was before it was renamed or moved without an alias.
type predecessor struct {
	name  stackName
	shown *View
}

// renameWithoutAlias takes NAME or NAME/parent.
func (r *run) renameWithoutAlias(selector string) {
	component, _, moves := strings.Cut(selector, "/")
	if r.program[component] == nil {
		return
	}
	h, was := r.history, r.names[component]
	if _, known := h.since.predecessors[component]; !known && h.deployed[component] != nil {
		former := predecessor{name: was}
		if view, offered := h.shown[component]; offered {
			former.shown = &view
		}
		h.since.predecessors[component] = former
	}
	next := stackName{address: was.address, born: len(r.Sequence)}
	if moves {
		next.parent = fmt.Sprint(parentType, "New", next.born)
	} else {
		next.suffix += fmt.Sprint("-new", next.born)
	}
	r.names[component], h.since.movedOn, h.renamed = next, true, true
	delete(h.shown, component)
	r.Counts["rename without an alias"]++
}

// undoRenames is the part of a revert that gives components the names that they were deployed under.
func (r *run) undoRenames() {
	h := r.history
	for component, former := range h.since.predecessors {
		r.names[component] = former.name
		// One whose removal has gone through, as no component took its place, starts again.
		isFormer := func(urn string) bool { return strings.HasSuffix(urn, r.names.urnEnd(component, r.program[component])) }
		if delete(h.shown, component); former.shown != nil && slices.ContainsFunc(r.world.URNs(), isFormer) {
			h.shown[component] = *former.shown
		}
	}
	clear(h.since.predecessors)
}

// awaitsAlias reports whether the state has a resource that an alias has yet to rename.
func (r *run) awaitsAlias() bool {
	return slices.ContainsFunc(r.world.URNs(), func(urn string) bool {
		component := componentOf(urn)
		isCurrent := strings.Contains(urn, "::"+r.names.typeChain(component)) &&
			strings.Contains(urn, "::"+r.names.of(component, r.program[component]))
		return r.names[component].aliases != nil && r.program[component] != nil && !isCurrent
	})
}

// rename does nothing if the state has no component of that name.
func (r *run) rename(component string) {
	name, end := r.names[component], r.names.urnEnd(component, r.program[component])
	for _, urn := range r.world.URNs() {
		if strings.HasSuffix(urn, end) {
			name.suffix += "-renamed"
			r.names[component] = name
			r.world.RenameInState(urn, r.names.of(component, r.program[component]))
			r.logf("  renamed in the state: %s", component)
		}
	}
}

func (fs FileSystem) creator() string {
	component, _, _ := strings.Cut(fs.Creator, "-")
	return component
}

func (s Settings) createsFileSystem() bool {
	return s != nil && s.managesFileSystem() && s["attachFileSystemId"] == ""
}

// successorOf returns the component that is new in the program, and creates its file system for the place of a deployed one
// that is gone from it. That is all that Pulumi shows of a rename or a move without an alias.
func (h *history) successorOf(former string, e event) string {
	was := h.deployed[former]
	_, isRenamed := h.since.predecessors[former]
	if e.Command == Destroy || former == driverName || !was.createsFileSystem() || e.program[former] != nil && !isRenamed {
		return ""
	}
	for _, name := range e.program.names() {
		is, isNew := e.program[name], h.deployed[name] == nil || name == former
		if isNew && typeOf(name) == typeOf(former) && is.createsFileSystem() &&
			is.cluster() == was.cluster() && is.namespace() == was.namespace() {
			return name
		}
	}
	return ""
}

// renameKeepsFiles holds for as long as each attempt has been that rename: running it again is no consent.
func renameKeepsFiles(h *history, e event) string {
	for former, id := range h.since.whole {
		successor := h.successorOf(former, e)
		if _, delivered := e.delivered[successor]; !delivered || e.Command != Up {
			continue
		}
		if was, is := e.before.FileSystems[id], e.after.FileSystems[id]; len(is.Targets) < len(was.Targets) || was.Policy && !is.Policy {
			return fmt.Sprintf("%s took the place of %s, whose file system went from %+v to %+v", successor, former, was, is)
		}
		for place, claim := range e.before.Claims {
			if on, _ := claim.ids(); on == id && claim.Component == former && claim.UID != e.after.Claims[place].UID {
				return fmt.Sprintf("%s took the place of %s, which has lost its claim %s", successor, former, place)
			}
		}
	}
	return ""
}

const renameFinding = "[renamed-without-alias]"

// renameIsAnnounced is for a preview, which calls no guard. A rendered volume has no cluster to ask.
func renameIsAnnounced(h *history, e event) string {
	if e.Command != Preview || e.Failed || !h.healthy() || !e.undisturbed() {
		return ""
	}
	for former := range h.since.whole {
		successor := h.successorOf(former, e)
		if successor != "" && !h.deployed[former].rendered() && !e.program[successor].rendered() && !e.warns(renameFinding) {
			return fmt.Sprintf("%s takes the place of %s, and the preview does not warn of it", successor, former)
		}
	}
	return ""
}

func onlyRenamesAreRefused(h *history, e event) string {
	lacksOne := h.renamed
	for name := range h.triedIn {
		lacksOne = lacksOne || e.program[name] == nil
	}
	if !lacksOne && !h.operatedOn && e.says(renameFinding) {
		return "the program has every component that it ever had, and is refused as a rename"
	}
	return ""
}
