package memo

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Adopted is what a component has taken over. It outlasts the input adopt, so that removing that changes nothing.
type Adopted struct {
	FileSystemID string `json:"fileSystemId,omitempty"`
	// Zones had a mount target already, and Groups are the security groups of the first, which new ones get too.
	Zones  []string `json:"zones,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Pair is the digest of the key of a pair that may have been made by other means.
	Pair string `json:"pair,omitempty"`
}

// AsAdopted returns the specification as the adoption has settled it.
func (r Record) AsAdopted(fs spec.FileSystem) spec.FileSystem {
	if fs.AttachID == "" || fs.AttachID != r.Adopted.FileSystemID {
		return fs
	}
	if fs.Adopts = true; r.Adopted.Groups != nil && !fs.Network.GivenGroups {
		fs.Network.GivenGroups, fs.Network.TargetGroupIDs, fs.Network.AdmitNodes = true, r.Adopted.Groups, false
	}
	return fs
}

// TakesOverTargets reports whether mount targets are being adopted, and no update has finished doing so.
func (r Record) TakesOverTargets(receipt Receipt) bool {
	return r.Adopted.Zones != nil && !receipt.Manages(r.Adopted.FileSystemID)
}

// AdoptsPair reports whether the record's claim and PersistentVolume may have been made by other means.
func (r Record) AdoptsPair() bool {
	return len(r.Attempts) > 0 && r.Adopted.Pair == Digest(r.Attempts[len(r.Attempts)-1].PairKey())
}

// adoptPair notes a pair that may be adopted. One that replaces a deployed pair under the same claim name is not: it
// would be made with the fixed parts of the former one.
func (r *Record) adoptPair(past history, is Layout, wanted, wantedBefore bool) {
	switch {
	case wantedBefore && past.attempts != nil && past.latest().Delivered && past.latest().samePair(is):
		// The update that delivered it has decided.
	case slices.ContainsFunc(past.attempts, func(was Attempt) bool { return was.Delivered && was.PairKey() == is.PairKey() && !was.samePair(is) }):
		r.Adopted.Pair = ""
	case wanted && is.ClaimName != "":
		r.Adopted.Pair = Digest(is.PairKey())
	}
}

// adoptFileSystem notes what the file system to adopt has now, and refuses inputs that would change its mount targets.
func (r *Record) adoptFileSystem(fs spec.FileSystem, now Observation) (found finding.List) {
	seen, attached := now.AWS, now.Receipt.Manages(fs.AttachID)
	switch {
	case r.Adopted.FileSystemID != fs.AttachID, !attached && !fs.Adopts:
		// The record of a delivered adoption stays, for when a failed move to another file system is undone.
		if !now.Receipt.Manages(r.Adopted.FileSystemID) {
			r.Adopted = Adopted{Pair: r.Adopted.Pair}
		}
	case attached || r.Adopted.Zones == nil:
		return r.keepsGroups(fs)
	}
	if !fs.Adopts || fs.AttachID == "" {
		return nil
	}
	r.Adopted = Adopted{Pair: r.Adopted.Pair, FileSystemID: fs.AttachID}
	targets := slices.SortedFunc(slices.Values(seen.Targets.Value), func(a, b facts.MountTarget) int { return strings.Compare(a.Zone, b.Zone) })
	if found = slices.Concat(Unreadable("attachFileSystemId", seen.Targets), Unreadable("attachFileSystemId", seen.TargetOwner)); found != nil {
		return found
	}
	if attached || len(targets) == 0 || seen.TargetOwner.Value == r.Owner.ID {
		return nil
	}
	if seen.TargetOwner.Value != "" {
		found.Refuse(finding.MountTargetsExist, "attachFileSystemId", "the mount targets of "+fs.AttachID+" have the security group of another eksefs component, which would delete them",
			"Give it as fileSystemId. If no stack has that component any more, add mount-targets-exist to skipChecks.")
	}
	r.Adopted.Groups, r.Subnets = slices.Sorted(slices.Values(targets[0].SecurityGroupIDs)), maps.Collect(maps.All(r.Subnets))
	for _, target := range targets {
		r.Adopted.Zones, r.Subnets[target.Zone] = append(r.Adopted.Zones, target.Zone), target.SubnetID
	}
	if site := r.Facts.Site; site != nil {
		found.Add(rules.TargetsInVPC(fs.AttachID, targets, site.VPCID).At("attachFileSystemId"))
	}
	return slices.Concat(found, r.keepsGroups(fs), describesTargets(fs.Network, targets))
}

// keepsRetainedTargets refuses a move that would stop halfway: the former target would stay, and EFS allows one in a zone.
func (r Record) keepsRetainedTargets(fs spec.FileSystem, now Observation) (found finding.List) {
	for _, target := range now.AWS.Targets.Value {
		if now.Receipt.RetainsTargets && now.Receipt.Manages(fs.AttachID) && now.Receipt.Records(target.ID) &&
			slices.Contains(r.Adopted.Zones, target.Zone) && r.Subnets[target.Zone] != target.SubnetID {
			found.Refuse(finding.ReplaceRefused, spec.SubnetsPath, "the mount target in "+target.Zone+" has just been adopted, and Pulumi retains it until the next update",
				"Run one update without this edit, and then make it.")
		}
	}
	return found
}

// keepsGroups refuses clients for mount targets whose groups are not the component's to change.
func (r Record) keepsGroups(fs spec.FileSystem) (found finding.List) {
	for _, path := range []string{spec.GroupsPath, spec.CIDRsPath} {
		if r.Adopted.Groups != nil && r.Given.Has(path) {
			found.Refuse(finding.AdoptionMismatch, path, "the mount targets of "+fs.AttachID+" keep their own security groups, which the component never changes",
				"Remove it, and admit those clients in "+strings.Join(r.Adopted.Groups, " or ")+".")
		}
	}
	return found
}

func describesTargets(network spec.Network, targets []facts.MountTarget) (found finding.List) {
	var subnets []string
	for _, target := range targets {
		subnets = append(subnets, target.SubnetID)
		if network.DualStack && !slices.ContainsFunc(target.Addresses, netip.Addr.Is6) {
			found.Refuse(finding.AdoptionMismatch, spec.AddressTypePath, "a mount target to adopt has no IPv6 address", "Leave it out. You can change it in a later update.")
		}
		if groups := slices.Sorted(slices.Values(target.SecurityGroupIDs)); network.TargetGroupIDs != nil && !slices.Equal(groups, network.TargetGroupIDs) {
			found.Refuse(finding.AdoptionMismatch, spec.TargetGroupsPath, fmt.Sprintf("the mount targets to adopt have the security groups %q", groups),
				"Leave it out, and they keep their groups. You can change them in a later update.")
		}
	}
	if network.SubnetIDs != nil && slices.ContainsFunc(subnets, func(id string) bool { return !slices.Contains(network.SubnetIDs, id) }) {
		found.Refuse(finding.AdoptionMismatch, spec.SubnetsPath, "it leaves out the subnet of a mount target to adopt",
			"Leave it out, or give at least: "+strings.Join(subnets, ", ")+".")
	}
	return found.Distinct()
}
