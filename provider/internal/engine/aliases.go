package engine

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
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

// checkRenamed ends an operation whose targets leave a child under an alias. After a receipt, the child would lose that alias.
func (c *Component) checkRenamed(children ...plan.Child) error {
	for _, child := range children {
		urn, err := c.urnOf(c.resources[child.Key])
		if err != nil {
			return err
		}
		if name := nameOf(c.Name, child); urn != urnBeneath(c.parentURN(child), child.Type, name) {
			return renameLeftOut(name)
		}
	}
	return nil
}

// checkOwnRename does the same for the component, before any child is registered. The engine would rename only those that
// are targeted, and write others into the state twice.
func (c *Component) checkOwnRename() error {
	chain := c.request.GetType()
	if parent := resource.URN(c.request.GetParent()); parent != "" && parent.QualifiedType() != resource.RootStackType {
		chain = string(parent.QualifiedType()) + resource.URNTypeDelimiter + chain
	}
	if c.URN.Name() != c.Name || string(c.URN.QualifiedType()) != chain {
		return renameLeftOut(c.Name)
	}
	return nil
}

func renameLeftOut(name string) finding.List {
	return finding.List{{ID: finding.UpdateIncomplete, Input: name,
		Cause: "it is being renamed or moved, and --target or --exclude leaves it as it was",
		Fix:   "First run an update without those flags. Nothing has been deleted."}}
}
