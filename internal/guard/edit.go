// Package guard holds the refusals that protect data. Its functions are pure.
package guard

import (
	"maps"
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Edit judges the step from a component's record to the next. Unless it refuses, the component deploys from the record
// that it returns.
func Edit(e past.Edit) (past.Record, finding.List) {
	previous, next := e.Before.Record, e.After.Record
	if !e.HasRecord() && e.Before.IsDeployed() && !e.AsDeployed {
		return previous, memoLost(e.Receipt)
	}
	found, confirmed := factsReadable(e), false
	switch {
	case found != nil:
	case e.Subject == past.Installation:
		found = keepsInstallation(e)
	default:
		if e.Wanted != nil {
			found, confirmed = checkLayout(e)
		}
		found.Add(keepsClusterIdentity(previous, next), keepsNamePrefix(e.Before, next))
	}
	if confirmed {
		next.Confirmed++
	}
	for i := range found {
		found[i].Cause = previous.Given.Redact(next.Given.Redact(found[i].Cause))
	}
	return next, found.Without(spec.SkipChecks(next.Given))
}

func memoLost(receipt past.Receipt) (found finding.List) {
	const otherwise = " If a destroy stopped halfway, finish it first."
	if receipt.Serial > 0 {
		found.Refuse(finding.MemoReplaced, "memo", "the component is deployed, and a new memo would make it forget its children",
			"Leave the memo out of --replace."+otherwise+" If the component was renamed, give it each former name in aliases. "+
				"If the memo was deleted from the state, restore that with pulumi stack import. "+
				"Without a copy, run pulumi state delete --target-dependents on the component too, and follow the next update's refusal.")
	} else {
		found.Refuse(finding.MemoMissing, "memo",
			"the component is deployed and its memo is not found, so its children would be deleted and recreated",
			"Undo the pulumi state rename, or remove the alias to a volume's file system. Run an update, and then try again. "+
				"Leave the memo out of --replace."+otherwise)
	}
	return found
}

// factsReadable refuses if a fact could not be read, and no old one can stand in for it.
func factsReadable(e past.Edit) (found finding.List) {
	previous, next, seen := e.Before.Record, e.After.Record, e.AWS
	sameCluster := previous.Facts.Cluster != nil && previous.Facts.Cluster.Name == spec.ClusterName(next.Given) &&
		previous.Facts.Region == next.Facts.Region && spec.Kubeconfig(previous.Given) == spec.Kubeconfig(next.Given)
	if seen.Cluster.Unreadable() && !sameCluster {
		return Unreadable("clusterName", seen.Cluster)
	}
	if next.Facts.Key == nil && seen.Key.Unreadable() {
		return Unreadable("storage.kmsKeyId", seen.Key)
	}
	if next.NeedsModes() && next.Facts.Modes == nil {
		found = Unreadable("alarms", seen.FileSystem)
	}
	if slices.Contains(slices.Collect(maps.Values(next.Facts.ZoneNames)), "") {
		found.Add(Unreadable(spec.AddressesPath, seen.ZoneNames))
	}
	return found
}

// Unreadable refuses to go on without a fact that was denied or failed.
func Unreadable[T any](path string, fact facts.Fact[T]) (found finding.List) {
	switch fact.State {
	case facts.Denied:
		found.Refuse(finding.LookupFailed, path, "the caller may not read it", "Check the credentials, and allow them "+fact.Problem+".")
	case facts.Failed:
		found.Refuse(finding.LookupFailed, path, "the lookup failed: "+fact.Problem,
			"Check the credentials and the region, and run the update again.")
	}
	return found
}

// Drifted refuses to report success while the state holds something that is gone.
func Drifted(name, cause string) finding.List {
	return finding.List{{ID: finding.Drifted, Input: name, Cause: cause, Fix: "Run pulumi up --refresh, which recreates what is missing."}}
}
