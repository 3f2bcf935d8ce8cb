package engine

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// Children inherit a component's alias only in the update that renames the component itself. A rename in the state, or one
// that stops halfway, leaves them under a former name. The engine would then import each again, and delete it under that name.

// aliases lists the URNs under which the state may have a child. The engine takes the first that it has.
func (c *Component) aliases(child plan.Child) (aliases []pulumi.Alias) {
	for _, name := range c.formerNames(child) {
		aliases = append(aliases, pulumi.Alias{Name: pulumi.String(nameOf(name, child))})
	}
	for _, group := range child.FormerParents {
		parent := c.URN
		if group != "" {
			parent = urnBeneath(c.URN, group, c.Name)
		}
		aliases = append(aliases, pulumi.Alias{URN: pulumi.URN(urnBeneath(parent, child.Type, nameOf(c.Name, child)))})
	}
	return aliases
}

// formerNames are given only where they may be needed, as another component may have taken one of them since.
func (c *Component) formerNames(child plan.Child) []string {
	names := append(c.remembered.FormerNames(child.Import != "" && !child.Retain), c.Receipt.Name)
	// The memo comes before the record, and a receipt of format 1 has no name.
	if child.Key == plan.MemoKey || c.Receipt.Name == "" {
		for _, alias := range c.request.GetAliases() {
			names = append(names, nameIn(alias.GetUrn(), alias.GetSpec().GetName()))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == c.Name })
}

func nameIn(urn, name string) string {
	if urn := resource.URN(urn); urn.IsValid() {
		return urn.Name()
	}
	return name
}

// checkRenamed ends an update that has left a child under an alias, as --target does. After a receipt, the child would lose it.
func (c *Component) checkRenamed(child plan.Child) error {
	name := nameOf(c.Name, child)
	urn, err := c.urnOf(c.resources[child.Key])
	if err != nil || urn != urnBeneath(c.parentURN(child), child.Type, name) {
		return cmp.Or(err, error(Incomplete(name)))
	}
	return nil
}
