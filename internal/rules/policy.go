package rules

import (
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/policy"
)

// Need is what a mount has to be allowed, beyond mounting.
type Need struct {
	Write bool
	// Root is set when files are accessed with uid or gid 0.
	Root bool
}

// PolicyAdmits requires that the file system policy gives the client what it needs.
func PolicyAdmits(input string, statements []policy.Statement, client policy.Client, need Need) (found finding.List) {
	who := "a mount without iam, which is anonymous,"
	if client.RoleARN != "" {
		who = client.RoleARN
	}
	denied := func(id finding.ID, action, effect string) {
		found.Refuse(id, input, "the file system policy does not give "+who+" "+action+", so "+effect,
			"Allow "+action+" for that client, and remove any Deny that matches it.")
	}
	switch {
	case !policy.Allows(statements, client, policy.Mount):
		denied(finding.PolicyDeniesMount, policy.Mount, "the server refuses the mount")
	case need.Write && !policy.Allows(statements, client, policy.Write):
		denied(finding.PolicyDeniesWrite, policy.Write, "the volume is read-only")
	case need.Root && !policy.Allows(statements, client, policy.Root):
		denied(finding.RootSquashed, policy.Root, "uid and gid 0 have no rights")
	}
	return found
}
