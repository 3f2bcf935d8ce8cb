package model

import (
	"slices"
	"strconv"
	"strings"
)

// resolved turns the selectors of a step's flags into URNs and patterns.
func (r *run) resolved(f Flags) Flags {
	for _, list := range []*[]string{&f.Targets, &f.Excludes, &f.Replaces} {
		selectors := *list
		*list = nil
		for _, selector := range selectors {
			*list = append(*list, r.resolveSelector(selector))
		}
	}
	return f
}

func (r *run) resolveSelector(selector string) string {
	name, suffix, isChild := strings.Cut(selector, "/")
	if selector == "**" {
		return selector
	}
	if !isChild {
		return "**" + r.names.urnEnd(name, r.program[name])
	}
	if suffix == "app" {
		return "**::app-" + name + "-*"
	}
	if suffix == "nested" {
		return "**::" + r.names.typeChain(name) + "$" + typeOf(sharedName) + "::*"
	}
	if index, err := strconv.Atoi(suffix); err == nil {
		children := slices.DeleteFunc(r.world.URNs(), func(urn string) bool { return componentOf(urn) != name })
		if slices.Sort(children); len(children) > 0 {
			return children[index%len(children)]
		}
	}
	// The children of an attached file system have its ID before their suffix.
	return "**::" + r.names.typeChain(name) + "$**::" + baseName(name, r.program[name]) + "-*" + suffix
}
