package preflight

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

const wayInput, admitPath = "network", "network.admitNodes"

// Way checks the way from each kind of client to its mount target. A volume may be meant for only some nodes, so it
// refuses only if no client can get through, now or later.
func Way(reach Reach, way facts.Way, skipped []string) finding.List {
	var found finding.List
	clients, someMount := Clients(reach, way), false
	for _, client := range clients {
		if target, exists := reach.TargetFor(client.Subnet.Zone); exists {
			problems := fromClient(reach, way, client, target).Without(skipped)
			found.Add(problems)
			someMount = someMount || problems.Refusals() == nil
		}
	}
	forOthers := someMount || awaitsOthers(reach, way, clients)
	if forOthers {
		found = forSomeClients(found)
	}
	// A deployed volume may be serving nodes that are scaled to zero, or in a way that was not read.
	cutsOff := slices.Contains(found.Refusals().IDs(), finding.IngressBlocked) && removesRuleInUse(reach, way, clients)
	mayServe := reach.Deployed && !cutsOff
	noneKnownMounts := found.Refusals() != nil && !someMount && !mayServe && way.Nodes.Known()
	if forOthers || mayServe || !knowsEveryClient(reach, way, clients) {
		found = found.AsWarnings()
	}
	found.Add(clientsRead(way, noneKnownMounts), targetGroupsUsable(reach, way))
	if reach.ByName() && way.VPC.Known() {
		found.Add(rules.UsesAmazonResolver(way.VPC.Value, way.DNSServers.Value))
	}
	found.Add(Advisory(wayInput, way.Subnets), Advisory(wayInput, way.ACLs), Advisory(wayInput, way.VPC), Advisory(wayInput, way.DNSServers))
	for _, id := range slices.Sorted(maps.Keys(way.Rules)) {
		found.Add(Advisory(wayInput, way.Rules[id]))
	}
	for _, id := range slices.Sorted(maps.Keys(way.Routes)) {
		found.Add(Advisory(wayInput, way.Routes[id]))
	}
	return found.Without(skipped).Distinct()
}

// clientsRead says which lookups of the clients had no answer. Where none of the known ones gets through, a failed lookup
// must not pass for one that does.
func clientsRead(way facts.Way, noneKnownMounts bool) finding.List {
	if noneKnownMounts {
		return slices.Concat(needed(wayInput, way.Instances), needed(wayInput, way.PodGroups), needed(wayInput, way.ClusterGroups), needed(wayInput, way.AnyClusterGroups))
	}
	return slices.Concat(Advisory(wayInput, way.Instances), Advisory(wayInput, way.PodGroups))
}

func fromClient(reach Reach, way facts.Way, client Client, target facts.MountTarget) (found finding.List) {
	to := targetPeer(target, way.Subnets.Value)
	if inbound, known := inboundRules(reach, way, target); known && !reach.Foreign {
		found = rules.TargetAdmits(reach.rulesInput(), to, inbound, client.Peer)
		if reach.GivenGroups && found != nil {
			found[0].Fix = allowInGivenGroups(strings.Join(client.SecurityGroupIDs, " or "))
		}
		if cmp.Or(target.VPCID, reach.Cluster.Site.VPCID) != reach.Cluster.Site.VPCID && found != nil {
			found[0].Fix = rules.AdmitFromOtherVPC
		}
	}
	if outbound, known := rulesOf(way, client.SecurityGroupIDs, true); known {
		egress := rules.ClientReaches(client.Peer, outbound, to)
		// The program can add a rule for the component's own group only after the component has finished. Another account's
		// group, which a rule may name, is not known.
		if reach.Managed || reach.Foreign {
			egress = egress.AsWarnings()
		}
		found.Add(egress)
	}
	found.Add(rules.ACLsPass(way.ACLs.Value, client.Peer, to), routed(way, reach.Cluster.Site.VPCID, client, target))
	if reach.ByName() && !reach.DualStack {
		found.Add(rules.ResolvesToTarget(client.Subnet, target))
	}
	return found
}

// rulesInput returns the input that decides who is admitted.
func (r Reach) rulesInput() string {
	switch {
	case r.Managed:
		return wayInput
	case r.GivenGroups:
		return spec.TargetGroupsPath
	}
	return fileSystemPath
}

func allowInGivenGroups(source string) string {
	return "Allow TCP 2049 from " + source + " in one of those groups. If this program makes that rule, put it in the component's dependsOn."
}

// targetGroupsUsable checks what others have made of the groups of the component's own mount targets, whoever the clients are.
func targetGroupsUsable(reach Reach, way facts.Way) (found finding.List) {
	if !reach.Managed && !reach.GivenGroups || reach.Targets == nil {
		return nil
	}
	groupIDs := reach.Targets[0].SecurityGroupIDs
	inbound, known := rulesOf(way, groupIDs, false)
	if reach.GivenGroups && !reach.Deployed && known && !slices.ContainsFunc(inbound, facts.GroupRule.CarriesNFS) {
		found.Refuse(finding.IngressBlocked, spec.TargetGroupsPath, "no rule of "+strings.Join(groupIDs, " or ")+" admits anyone to TCP 2049",
			allowInGivenGroups("the clients"))
	}
	return append(found, rules.AdmitsOnlyClients(strings.Join(groupIDs, " or "), addedByOthers(inbound))...)
}

// inboundRules counts, of a managed group's rules, only those that others have added: the plan replaces the rest.
func inboundRules(reach Reach, way facts.Way, target facts.MountTarget) (inbound []facts.GroupRule, known bool) {
	inbound, known = rulesOf(way, target.SecurityGroupIDs, false)
	if reach.Managed {
		inbound = append(addedByOthers(inbound), reach.Planned...)
	}
	return inbound, known
}

func addedByOthers(inbound []facts.GroupRule) []facts.GroupRule {
	return slices.DeleteFunc(inbound, func(rule facts.GroupRule) bool { return rule.OwnerID != "" })
}

func rulesOf(way facts.Way, groupIDs []string, outbound bool) (merged []facts.GroupRule, known bool) {
	for _, id := range groupIDs {
		if !way.Rules[id].Known() {
			return nil, false
		}
		merged = append(merged, way.Rules[id].Value...)
	}
	return slices.DeleteFunc(merged, func(rule facts.GroupRule) bool { return rule.Outbound != outbound }), true
}

// removesRuleInUse reports whether a client gets in by a rule of the component's own, where the plan admits none.
func removesRuleInUse(reach Reach, way facts.Way, clients []Client) bool {
	return reach.Managed && slices.ContainsFunc(clients, func(client Client) bool {
		target, _ := reach.TargetFor(client.Subnet.Zone)
		inbound, _ := rulesOf(way, target.SecurityGroupIDs, false)
		return rules.PassesNFS(inbound, client.Peer)
	})
}

// forSomeClients keeps a fix from undoing an isolation that was meant.
func forSomeClients(found finding.List) finding.List {
	for i, f := range found {
		if f.ID == finding.IngressBlocked && !f.Warning {
			found[i].Fix = "Other clients are admitted: if the volume is for them alone, keep its pods there and add ingress-blocked to skipChecks. " +
				"If it is for these too: " + f.Fix
		}
	}
	return found
}

// knowsEveryClient is false if a node was left out, or if there is none to judge by.
func knowsEveryClient(reach Reach, way facts.Way, clients []Client) bool {
	judged := func(node facts.Node) bool {
		return node.Fargate() && (reach.EC2Only || node.Address.IsValid()) || !node.Fargate() && !node.NeedsPlugin() ||
			slices.ContainsFunc(way.Instances.Value, func(i facts.Instance) bool {
				return i.ID == node.InstanceID && i.Address.IsValid() && len(i.SecurityGroupIDs) > 0
			})
	}
	return way.Nodes.Known() && !way.PodGroups.Unreadable() && !slices.ContainsFunc(clients, func(c Client) bool { return c.Expected }) &&
		!slices.ContainsFunc(way.Nodes.Value, func(node facts.Node) bool { return !judged(node) })
}

// awaitsOthers reports whether the user has named clients that the cluster lacks now, such as nodes that are scaled to zero.
// Fargate pods get no other groups than those that were read.
func awaitsOthers(reach Reach, way facts.Way, clients []Client) bool {
	mayBeForCluster := func(rule facts.GroupRule) bool {
		return way.ClusterGroups.Unreadable() || slices.Contains(way.ClusterGroups.Value, rule.GroupID)
	}
	named := reach.Named
	for _, target := range reach.Targets {
		inbound, _ := rulesOf(way, target.SecurityGroupIDs, false)
		switch {
		case reach.Managed:
			named = slices.Concat(named, addedByOthers(inbound))
		case reach.MadeByPackage && slices.ContainsFunc(clients, func(c Client) bool { return !c.Fargate }):
			// The file system's owner has named these, except for the groups that it admits for another cluster.
			named = slices.Concat(named, slices.DeleteFunc(inbound, func(rule facts.GroupRule) bool {
				return slices.Contains(way.AnyClusterGroups.Value, rule.GroupID) && !mayBeForCluster(rule)
			}))
		default:
			// Of someone else's rules, only a group's tag shows that it is for this cluster's nodes.
			named = slices.Concat(named, slices.DeleteFunc(inbound, func(rule facts.GroupRule) bool { return !mayBeForCluster(rule) }))
		}
	}
	return slices.ContainsFunc(named, func(rule facts.GroupRule) bool {
		return rule.CarriesNFS() && rule.GroupID != reach.Cluster.SecurityGroupID &&
			!slices.ContainsFunc(clients, func(c Client) bool { return rules.PassesNFS([]facts.GroupRule{rule}, c.Peer) })
	})
}
