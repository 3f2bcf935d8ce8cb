package preflight

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
)

type scene struct {
	rules.MountTopology
	facts.NetworkPath
	skipped []string
}

var allOut = facts.GroupRule{Outbound: true, Protocol: "-1", Ranges: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")}}

// mixedCluster has an EC2 node with a group of its own and a Fargate node, which an existing mount target both admits.
func mixedCluster() *scene {
	s := &scene{}
	s.Cluster = facts.Cluster{SecurityGroupID: "sg-cluster", SubnetIDs: []string{"subnet-nodes"}}
	s.Targets = []facts.MountTarget{{Zone: "a", SubnetID: "subnet-efs", SecurityGroupIDs: []string{"sg-efs"}, Addresses: []netip.Addr{netip.MustParseAddr("10.0.16.5")}}}
	s.Subnets = facts.Is([]facts.Subnet{
		{ID: "subnet-nodes", Zone: "a", Range: netip.MustParsePrefix("10.0.0.0/20")}, {ID: "subnet-efs", Zone: "a", Range: netip.MustParsePrefix("10.0.16.0/20")},
	})
	s.Nodes = facts.Is([]facts.Node{
		{InstanceID: "i-1"}, {Labels: map[string]string{facts.ComputeLabel: "fargate"}, Address: netip.MustParseAddr("10.0.0.20")},
	})
	s.Instances = facts.Is([]facts.Instance{{ID: "i-1", Address: netip.MustParseAddr("10.0.0.10"), SecurityGroupIDs: []string{"sg-node"}}})
	s.Rules = map[string]facts.Fact[[]facts.GroupRule]{}
	return s.rules("sg-cluster", allOut).rules("sg-node", allOut).rules("sg-pods", allOut).admit("sg-cluster", "sg-node")
}

func (s *scene) rules(groupID string, groupRules ...facts.GroupRule) *scene {
	s.Rules[groupID] = facts.Is(groupRules)
	return s
}

func nfsFrom(groupIDs ...string) (inbound []facts.GroupRule) {
	for _, id := range groupIDs {
		inbound = append(inbound, facts.NFSRule(id))
	}
	return inbound
}

func (s *scene) admit(groupIDs ...string) *scene { return s.rules("sg-efs", nfsFrom(groupIDs...)...) }

func (s *scene) admitRange(cidr string) *scene {
	return s.rules("sg-efs", facts.NFSRule("", netip.MustParsePrefix(cidr)))
}

func (s *scene) onlyEC2() *scene {
	s.Nodes.Value = s.Nodes.Value[:1]
	return s
}

func (s *scene) onlyFargate() *scene {
	s.Nodes.Value, s.Instances.Value = s.Nodes.Value[1:], nil
	return s
}

func (s *scene) managed(named ...string) *scene {
	s.Managed, s.Named, s.Planned = true, nfsFrom(named...), nfsFrom(append(named, "sg-cluster")...)
	return s.admit()
}

func TestNetworkPath(t *testing.T) {
	ingress, egress := ids{finding.IngressBlocked}, ids{finding.EgressBlocked}
	onlyHTTPS := facts.GroupRule{Outbound: true, Protocol: "tcp", FromPort: 443, ToPort: 443, Ranges: allOut.Ranges}
	selecting := func(all bool) facts.Fact[[]facts.PodGroupPolicy] {
		return facts.Is([]facts.PodGroupPolicy{{SecurityGroupIDs: []string{"sg-pods"}, SelectsAll: all}})
	}
	for name, c := range map[string]struct {
		change             func(*scene)
		refusals, warnings ids
	}{
		"healthy":                        {func(*scene) {}, nil, nil},
		"only a stranger is admitted":    {func(s *scene) { s.admit("sg-default") }, ids{finding.IngressBlocked, finding.IngressBlocked}, nil},
		"only Fargate is admitted":       {func(s *scene) { s.admit("sg-cluster") }, nil, ingress},
		"only EC2 is admitted":           {func(s *scene) { s.admit("sg-node") }, nil, ingress},
		"only EC2, on purpose":           {func(s *scene) { s.admit("sg-node").skipped = []string{"ingress-blocked"} }, nil, nil},
		"only EC2, for a class":          {func(s *scene) { s.admit("sg-node").EC2Only = true }, nil, nil},
		"only Fargate, for a class":      {func(s *scene) { s.admit("sg-cluster").EC2Only = true }, ingress, nil},
		"a tenant without nodes":         {func(s *scene) { s.onlyEC2().admit("sg-tenant").MadeByPackage = true }, nil, ingress},
		"a tenant, and only Fargate":     {func(s *scene) { s.onlyFargate().admit("sg-tenant").MadeByPackage = true }, ingress, nil},
		"a package's, without the nodes": {func(s *scene) { s.onlyEC2().admit("sg-cluster").MadeByPackage = true }, ingress, nil},
		"a package's, for another cluster": {func(s *scene) {
			s.onlyEC2().admit("sg-theirs").MadeByPackage = true
			s.AnyClusterGroups = facts.Is([]string{"sg-theirs"})
		}, ingress, nil},
		"a package's, for a subnet without nodes": {func(s *scene) { s.onlyEC2().admitRange("10.0.16.0/24").MadeByPackage = true }, nil, ingress},
		"a package's, for another network":        {func(s *scene) { s.onlyEC2().admitRange("10.2.0.0/16").MadeByPackage = true }, ingress, nil},
		"a deployed volume":                       {func(s *scene) { s.onlyEC2().admit("sg-default").Deployed = true }, nil, ingress},
		"a tagged group without nodes":            {func(s *scene) { s.admit("sg-karpenter").ClusterGroups = facts.Is([]string{"sg-karpenter"}) }, nil, ids{finding.IngressBlocked, finding.IngressBlocked}},
		"no nodes yet":                            {func(s *scene) { s.onlyFargate().admit("sg-default").Nodes.Value = nil }, nil, ingress},
		"a node without an instance":              {func(s *scene) { s.admit("sg-node").Instances.Value = nil }, nil, ingress},
		"instances are denied": {func(s *scene) { s.admit("sg-node").Instances = facts.Fact[[]facts.Instance]{State: facts.Denied} },
			nil, ids{finding.IngressBlocked, finding.CheckDenied}},
		"instances fail, and Fargate is admitted": {func(s *scene) { s.Instances = facts.Fact[[]facts.Instance]{State: facts.Failed} }, nil, ids{finding.CheckFailed}},
		"instances fail, and Fargate is not": {func(s *scene) { s.admit("sg-node").Instances = facts.Fact[[]facts.Instance]{State: facts.Failed} },
			ids{finding.LookupFailed}, ingress},
		"the tagged groups fail, and no node is admitted": {func(s *scene) { s.onlyEC2().admit("sg-default").ClusterGroups.State = facts.Failed },
			ids{finding.LookupFailed}, ingress},
		"rules are unreadable": {func(s *scene) { s.Rules["sg-efs"] = facts.Fact[[]facts.GroupRule]{State: facts.Failed} }, nil, ids{finding.CheckFailed}},

		"its own, without the nodes": {func(s *scene) { s.onlyEC2().managed() }, ingress, nil},
		"its own, deployed":          {func(s *scene) { s.onlyEC2().managed().Deployed = true }, nil, ingress},
		"its own, deployed, losing its rule": {func(s *scene) {
			s.onlyEC2().managed().admit("sg-node").Deployed = true
			s.Rules["sg-efs"].Value[0].OwnerID = "owner"
		}, ingress, nil},
		"its own, with the nodes":           {func(s *scene) { s.managed("sg-node") }, nil, nil},
		"its own, for other clients":        {func(s *scene) { s.onlyEC2().managed("sg-tenant") }, nil, ingress},
		"its own, with a rule made by hand": {func(s *scene) { s.onlyEC2().managed().admit("sg-node") }, nil, nil},
		"its own, with a rule about to go": {func(s *scene) { s.onlyEC2().managed().admit("sg-node").Rules["sg-efs"].Value[0].OwnerID = "owner" },
			ingress, nil},

		"no NFS out":                {func(s *scene) { s.onlyEC2().rules("sg-node", onlyHTTPS) }, egress, nil},
		"no NFS out of some":        {func(s *scene) { s.rules("sg-node", onlyHTTPS) }, nil, egress},
		"no NFS out to its own":     {func(s *scene) { s.onlyEC2().managed("sg-node").rules("sg-node", onlyHTTPS) }, nil, egress},
		"a policy for every pod":    {func(s *scene) { s.onlyFargate().PodGroups = selecting(true) }, ingress, nil},
		"a policy for some pods":    {func(s *scene) { s.onlyFargate().PodGroups = selecting(false) }, nil, ingress},
		"a policy that is admitted": {func(s *scene) { s.onlyFargate().admit("sg-pods").PodGroups = selecting(true) }, nil, nil},
		"an ACL that denies all":    {func(s *scene) { s.ACLs = facts.Is([]facts.NetworkACL{{SubnetIDs: []string{"subnet-efs"}}}) }, ids{finding.ACLBlocked, finding.ACLBlocked}, nil},
		"the user's groups admit nobody, and no node is known": {func(s *scene) { s.admit().GivenGroups, s.Nodes = true, facts.Fact[[]facts.Node]{} }, ingress, ingress},
		"a rule for every address":                             {func(s *scene) { s.managed().rules("sg-efs", facts.NFSRule("", allOut.Ranges...)) }, nil, ids{finding.ClientCIDROpen}},
		"DNS64":                                                {func(s *scene) { s.Subnets.Value[0].DNS64 = true }, nil, ids{finding.DNS64}},
		"DNS64, mounting by address":                           {func(s *scene) { s.Subnets.Value[0].DNS64, s.MountOptions = true, []string{"mounttargetip=10.0.16.5"} }, nil, nil},
		"other DNS servers":                                    {func(s *scene) { s.VPC, s.DNSServers = facts.Is(facts.VPC{}), facts.Is([]string{"10.9.9.9"}) }, nil, ids{finding.CustomDNS}},
	} {
		s := mixedCluster()
		c.change(s)
		found := NetworkPath(s.MountTopology, s.NetworkPath, s.skipped)
		assert.Equal(t, c.refusals, found.Refusals().IDs(), name)
		assert.Equal(t, c.warnings, found.Warnings().IDs(), name)
	}
}

func TestTheFixKeepsATenantsIsolation(t *testing.T) {
	scaledToZero := mixedCluster().admit("sg-tenant")
	scaledToZero.MadeByPackage = true
	for _, s := range []*scene{mixedCluster().admit("sg-node"), scaledToZero} {
		assert.ErrorContains(t, NetworkPath(s.MountTopology, s.NetworkPath, nil), "if the volume is for them alone, keep its pods there")
	}
}
