package preflight

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

const networkInput, admitPath = "network", "network.admitNodes"

// NetworkPath checks the path from each kind of client to its mount target. A volume may be meant for only some nodes, so
// it refuses only if no client can get through, now or later.
func NetworkPath(topology rules.MountTopology, path facts.NetworkPath, skipped []string) finding.List {
	var found finding.List
	clients, someMount := topology.Clients(path), false
	for _, client := range clients {
		if target, exists := topology.TargetFor(client.Subnet.Zone); exists {
			problems := fromClient(topology, path, client, target).Without(skipped)
			found.Add(problems)
			someMount = someMount || problems.Refusals() == nil
		}
	}
	losesRule := slices.ContainsFunc(clients, func(c rules.Client) bool { return rules.PassesNFS(topology.DeletedRules, c.Peer) })
	forOthers := someMount || !losesRule && awaitsOthers(topology, path, clients)
	if forOthers {
		found = forSomeClients(found)
	}
	// A deployed volume may be serving nodes that are scaled to zero, or through rules that were not read.
	cutsOff := slices.Contains(found.Refusals().IDs(), finding.IngressBlocked) && removesRuleInUse(topology, path, clients)
	mayServe := topology.Deployed && !cutsOff
	noneKnownMounts := found.Refusals() != nil && !someMount && !mayServe && path.Nodes.Known()
	if forOthers || mayServe || !knowsEveryClient(topology, path, clients) {
		found = found.AsWarnings()
	}
	found.Add(clientsRead(path, noneKnownMounts), targetGroupsUsable(topology, path))
	if topology.Addressing().ByName() && path.VPC.Known() {
		found.Add(rules.UsesAmazonResolver(path.VPC.Value, path.DNSServers.Value))
	}
	found.Add(Advisory(networkInput, path.Subnets), Advisory(networkInput, path.ACLs))
	found.Add(Advisory(networkInput, path.VPC), Advisory(networkInput, path.DNSServers))
	for _, id := range slices.Sorted(maps.Keys(path.Rules)) {
		found.Add(Advisory(networkInput, path.Rules[id]))
	}
	for _, id := range slices.Sorted(maps.Keys(path.Routes)) {
		found.Add(Advisory(networkInput, path.Routes[id]))
	}
	return found.Without(skipped).Distinct()
}

// clientsRead says which lookups of the clients had no answer. Where none of the known ones gets through, a failed lookup
// must not pass for one that does.
func clientsRead(path facts.NetworkPath, noneKnownMounts bool) finding.List {
	if noneKnownMounts {
		return slices.Concat(refuseIfReadFailed(networkInput, path.Instances), refuseIfReadFailed(networkInput, path.PodGroups),
			refuseIfReadFailed(networkInput, path.ClusterGroups), refuseIfReadFailed(networkInput, path.AnyClusterGroups))
	}
	return slices.Concat(Advisory(networkInput, path.Instances), Advisory(networkInput, path.PodGroups))
}

// fromClient addresses the shared findings to the component's inputs.
func fromClient(topology rules.MountTopology, path facts.NetworkPath, client rules.Client, target rules.Target) finding.List {
	found := rules.CheckPath(client, target, path)
	for i, f := range found {
		switch f.ID {
		case finding.IngressBlocked:
			found[i].Input = admittingInput(topology)
			if topology.GivenGroups {
				found[i].Fix = allowInGivenGroups(strings.Join(client.SecurityGroupIDs, " or "))
			}
		case finding.RouteMissing:
			// The provider's lookup leaves out propagated routes, and the same update may still add one.
			found[i].Warning = true
		}
	}
	return found
}

// admittingInput returns the input that decides who is admitted.
func admittingInput(topology rules.MountTopology) string {
	switch {
	case topology.Managed:
		return networkInput
	case topology.GivenGroups:
		return spec.TargetGroupsPath
	}
	return fileSystemPath
}

func allowInGivenGroups(source string) string {
	return "Allow TCP 2049 from " + source +
		" in one of those groups. If this program makes that rule, put it in the component's dependsOn."
}

// targetGroupsUsable checks what others have made of the groups of the component's own mount targets, whoever the clients are.
func targetGroupsUsable(topology rules.MountTopology, path facts.NetworkPath) (found finding.List) {
	if !topology.Managed && !topology.GivenGroups || topology.Targets == nil {
		return nil
	}
	groupIDs := topology.Targets[0].SecurityGroupIDs
	inbound, known := path.Inbound(groupIDs)
	if topology.GivenGroups && !topology.Deployed && known && !slices.ContainsFunc(inbound, facts.GroupRule.CarriesNFS) {
		found.Refuse(finding.IngressBlocked, spec.TargetGroupsPath,
			"no rule of "+strings.Join(groupIDs, " or ")+" admits anyone to TCP 2049", allowInGivenGroups("the clients"))
	}
	return append(found, rules.AdmitsOnlyClients(strings.Join(groupIDs, " or "), rules.AddedByOthers(inbound))...)
}

// removesRuleInUse reports whether a client gets in by a rule of the component's own, where the plan admits none.
func removesRuleInUse(topology rules.MountTopology, path facts.NetworkPath, clients []rules.Client) bool {
	return topology.Managed && slices.ContainsFunc(clients, func(client rules.Client) bool {
		target, _ := topology.TargetFor(client.Subnet.Zone)
		inbound, _ := path.Inbound(target.SecurityGroupIDs)
		return rules.PassesNFS(inbound, client.Peer)
	})
}

// forSomeClients keeps a fix from undoing an isolation that was meant.
func forSomeClients(found finding.List) finding.List {
	for i, f := range found {
		if f.ID == finding.IngressBlocked && !f.Warning {
			found[i].Fix = "Other clients are admitted: if the volume is for them alone, keep its pods there " +
				"and add ingress-blocked to skipChecks. If it is for these too: " + f.Fix
		}
	}
	return found
}

// knowsEveryClient is false if a node was left out, or if there is none to judge by.
func knowsEveryClient(topology rules.MountTopology, path facts.NetworkPath, clients []rules.Client) bool {
	judged := func(node facts.Node) bool {
		return node.Fargate() && (topology.EC2Only || node.Address.IsValid()) || !node.Fargate() && !node.NeedsPlugin() ||
			slices.ContainsFunc(path.Instances.Value, func(i facts.Instance) bool {
				return i.ID == node.InstanceID && i.Address.IsValid() && len(i.SecurityGroupIDs) > 0
			})
	}
	return path.Nodes.Known() && !path.PodGroups.Unreadable() &&
		!slices.ContainsFunc(clients, func(c rules.Client) bool { return c.Expected }) &&
		!slices.ContainsFunc(path.Nodes.Value, func(node facts.Node) bool { return !judged(node) })
}

// awaitsOthers reports whether the user has named clients that the cluster lacks now, such as nodes that are scaled to zero.
// Fargate pods get no other groups than those that were read.
func awaitsOthers(topology rules.MountTopology, path facts.NetworkPath, clients []rules.Client) bool {
	mayBeForCluster := func(rule facts.GroupRule) bool {
		return path.ClusterGroups.Unreadable() || slices.Contains(path.ClusterGroups.Value, rule.GroupID)
	}
	named := topology.Named
	for _, target := range topology.Targets {
		inbound, _ := path.Inbound(target.SecurityGroupIDs)
		switch {
		case topology.Managed:
			named = slices.Concat(named, rules.AddedByOthers(inbound))
		case topology.MadeByPackage && slices.ContainsFunc(clients, func(c rules.Client) bool { return !c.Fargate }):
			// The file system's owner has named these, except for the groups that it admits for another cluster.
			named = slices.Concat(named, slices.DeleteFunc(inbound, func(rule facts.GroupRule) bool {
				return slices.Contains(path.AnyClusterGroups.Value, rule.GroupID) && !mayBeForCluster(rule)
			}))
		default:
			// Of someone else's rules, only a group's tag shows that it is for this cluster's nodes.
			named = slices.Concat(named, slices.DeleteFunc(inbound, func(rule facts.GroupRule) bool { return !mayBeForCluster(rule) }))
		}
	}
	return slices.ContainsFunc(named, func(rule facts.GroupRule) bool {
		return rule.CarriesNFS() && rule.GroupID != topology.Cluster.SecurityGroupID && !isForOtherNetwork(rule, path.Subnets) &&
			!slices.ContainsFunc(clients, func(c rules.Client) bool { return rules.PassesNFS([]facts.GroupRule{rule}, c.Peer) })
	})
}

// isForOtherNetwork reports whether the rule admits only addresses that no subnet of the cluster's VPC can give a node.
func isForOtherNetwork(rule facts.GroupRule, subnets facts.Fact[[]facts.Subnet]) bool {
	return subnets.Known() && rule.GroupID == "" && !rule.Unresolved && !slices.ContainsFunc(subnets.Value, func(subnet facts.Subnet) bool {
		return slices.ContainsFunc(rule.Ranges, func(addresses netip.Prefix) bool {
			return addresses.Overlaps(subnet.Range) || addresses.Addr().Is6() && subnet.HasIPv6
		})
	})
}

// AutoModeNodes says that an Auto Mode cluster's nodes could not be listed. That is no warning: a file system needs no
// access to Kubernetes, the cluster may not be up yet, and a volume checks the nodes again once it is.
func AutoModeNodes(nodes facts.Fact[[]facts.Node]) (found finding.List) {
	if nodes.Unreadable() {
		found.Warn(finding.CheckDenied, admitPath,
			"the Auto Mode nodes could not be listed in Kubernetes, so no group is admitted for them: "+nodes.Problem,
			"If their NodeClass has other groups than the cluster's, name one in network.clientSecurityGroupIds.")
	}
	return found
}
