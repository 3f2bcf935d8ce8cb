package mountcheck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

var (
	inZoneA        = mountcheck.Request{Zone: zoneA}
	onEC2InZoneA   = mountcheck.Request{Zone: zoneA, On: mountcheck.EC2}
	fargateInZoneA = mountcheck.Request{Zone: zoneA, On: mountcheck.Fargate}
	targetInZoneA  = handmade.FileSystemSpec{Zones: []string{zoneA}}
)

func TestNodesWithTheirOwnGroup(t *testing.T) {
	b := withPlugin(t)
	setup := b.On(b.FileSystem(targetInZoneA))
	for _, kind := range awsfront.NodeKinds[1:] {
		t.Run(string(kind), func(t *testing.T) {
			b := builder(t)
			group := b.Nodes(kind)
			fails(t, setup.Claim, onEC2InZoneA, mountcheck.LinkIngress, group)
			b.AllowIngress(setup.FileSystem.SecurityGroupID, 2049, group)
			passes(t, setup.Claim, inZoneA)
		})
	}
}

func TestEgressOfOneZonesNodes(t *testing.T) {
	b := withPlugin(t)
	setup, group := b.On(b.FileSystem(handmade.FileSystemSpec{Sources: []string{awsfront.VpcCIDR}})), b.SecurityGroup()
	b.SetNodes(awsfront.Nodes{Zones: map[string]awsfront.ZoneNodes{zoneA: {SecurityGroupIDs: []string{group}}}})
	b.OnlyHTTPSAndDNSOut(group)
	fails(t, setup.Claim, onEC2InZoneA, mountcheck.LinkEgress, group)
	assert.Len(t, run(t, setup.Claim, reading).Failures(), 1)
	b.AllowEgress(group, "udp", 2049, awsfront.VpcCIDR)
	fails(t, setup.Claim, onEC2InZoneA, mountcheck.LinkEgress, group)
	b.AllowEgress(group, "tcp", 2049, setup.FileSystem.TargetIPs[zoneA]+"/32")
	passes(t, setup.Claim, onEC2InZoneA)
}

func TestRangesAreJudgedByTheClientsAddress(t *testing.T) {
	b := withPlugin(t)
	setup := b.On(b.FileSystem(handmade.FileSystemSpec{Zones: []string{zoneA}, Sources: []string{"10.0.0.0/28"}}))
	fails(t, setup.Claim, inZoneA, mountcheck.LinkIngress, "10.0.8.")
	b.AllowIngress(setup.FileSystem.SecurityGroupID, 2049, "10.0.8.0/28")
	passes(t, setup.Claim, onEC2InZoneA)
	fails(t, setup.Claim, fargateInZoneA, mountcheck.LinkIngress, "10.0.8.20")

	other := b.Subnet(zoneA, handmade.IPv4)
	b.SetNodes(awsfront.Nodes{Zones: map[string]awsfront.ZoneNodes{zoneA: {SubnetID: other.ID, FargateSubnetID: other.ID}}})
	fails(t, setup.Claim, inZoneA, mountcheck.LinkIngress, "TCP 2049")
	b.AllowIngress(setup.FileSystem.SecurityGroupID, 2049, other.CIDR)
	passes(t, setup.Claim, inZoneA)
}

func TestNetworkACLs(t *testing.T) {
	b := withPlugin(t)
	clients, targets := b.Network.SubnetIDs[zoneA], b.Subnet(zoneA, handmade.IPv4).ID
	setup := b.On(b.FileSystem(handmade.FileSystemSpec{Zones: []string{zoneA}, SubnetIDs: map[string]string{zoneA: targets}}))
	type rules = []handmade.ACLRule
	nfsIn, nfsOut := handmade.ACLRule{Number: 10, From: 2049, To: 2049}, handmade.ACLRule{Number: 10, Egress: true, From: 2049, To: 2049}
	answersIn, answersOut := handmade.ACLRule{Number: 20, From: 32768, To: 60999}, handmade.ACLRule{Number: 20, Egress: true, From: 1024, To: 65535}
	for name, c := range map[string]struct {
		subnet  string
		rules   rules
		message string
		repair  handmade.ACLRule
	}{
		"targets without 2049":         {targets, rules{answersOut, {Number: 5, From: 2049, To: 2049, UDP: true}}, "TCP 2049 in from 10.0.8.20", nfsIn},
		"targets without return ports": {targets, rules{nfsIn, nfsOut}, "TCP 32768 out to", answersOut},
		"clients without 2049":         {clients, rules{answersIn}, "TCP 2049 out to " + setup.FileSystem.TargetIPs[zoneA], nfsOut},
		"clients with some return ports": {
			clients, rules{nfsOut, {Number: 5, From: 1024, To: 49151}}, "TCP 49152 in from", handmade.ACLRule{Number: 30, From: 49152, To: 65535},
		},
		"another range":     {targets, rules{answersOut, {Number: 5, CIDR: "10.0.0.0/21"}}, "TCP 2049 in from", nfsIn},
		"an earlier denial": {targets, append(handmade.OpenACL(), handmade.ACLRule{Number: 50, Deny: true, CIDR: "10.0.8.0/24"}), "TCP 2049 in from", nfsIn},
	} {
		t.Run(name, func(t *testing.T) {
			b := builder(t)
			acl := b.NetworkACL(c.rules, c.subnet)
			fails(t, setup.Claim, fargateInZoneA, mountcheck.LinkNetworkACL, acl+" of "+c.subnet+" does not let "+c.message)
			b.AddACLRule(acl, c.repair)
			passes(t, setup.Claim, fargateInZoneA)
		})
	}
	t.Run("within one subnet", func(t *testing.T) {
		b := builder(t)
		fs := b.FileSystem(targetInZoneA)
		claim := b.On(fs, handmade.WithAttribute("mounttargetip", fs.TargetIPs[zoneA])).Claim
		b.NetworkACL(nil, clients)
		passes(t, claim, inZoneA)
		fails(t, claim, mountcheck.Request{Zone: zoneB}, mountcheck.LinkNetworkACL, "TCP 2049 in from 10.0.24.")
	})
	t.Run("the kernel's client takes a privileged port", func(t *testing.T) {
		b := builder(t)
		b.NetworkACL(rules{nfsIn, answersOut}, targets)
		plain := handmade.InTreeNFS(setup.FileSystem.TargetIPs[zoneA])
		fails(t, b.BoundClaim(setup.Namespace, "", plain), onEC2InZoneA, mountcheck.LinkNetworkACL, "TCP 665 out to")
		passes(t, b.BoundClaim(setup.Namespace, "", plain, handmade.WithMountOptions("noresvport")), onEC2InZoneA)
	})
}

func TestDNS64(t *testing.T) {
	b := withPlugin(t)
	fs, subnet := b.FileSystem(targetInZoneA), b.Subnet(zoneA, handmade.DualStack)
	claim := b.On(fs).Claim
	b.SetDNS64(b.Subnet(zoneA, handmade.IPv6Only).ID, true)
	b.SetNodes(awsfront.Nodes{Zones: map[string]awsfront.ZoneNodes{zoneA: {SubnetID: subnet.ID, FargateSubnetID: subnet.ID}}})
	passes(t, claim, inZoneA)

	b.SetDNS64(subnet.ID, true)
	trust := b.TrustServiceAccount(handmade.DriverNamespace, handmade.NodeServiceAccount)
	b.AnnotateRole(handmade.NodeServiceAccount, b.Role(trust, "elasticfilesystem:DescribeMountTargets", "ec2:DescribeAvailabilityZones"))
	fails(t, claim, inZoneA, mountcheck.LinkDNS64, subnet.ID) // The name resolves, so the API is never asked.
	passes(t, b.On(fs, handmade.WithAttribute("mounttargetip", fs.TargetIPs[zoneA])).Claim, inZoneA)
	b.AssignIPv6(subnet.ID, false)
	passes(t, claim, inZoneA)
}

func TestDHCPOptions(t *testing.T) {
	const server = "192.168.0.53"
	b := withPlugin(t)
	fs := b.FileSystem(handmade.FileSystemSpec{Zones: []string{zoneA}, Sources: []string{awsfront.VpcCIDR}})
	claim := b.On(fs).Claim
	for _, amazon := range []string{"AmazonProvidedDNS", "10.0.0.2", "169.254.169.253"} {
		b.DNSServers(amazon, server)
		passes(t, claim, fargateInZoneA)
	}
	b.DNSServers(server, "AmazonProvidedDNS")
	fails(t, claim, inZoneA, mountcheck.LinkDNS, server)
	passes(t, b.On(fs, handmade.WithAttribute("mounttargetip", fs.TargetIPs[zoneA])).Claim, inZoneA)

	group := b.Nodes(awsfront.SelfManagedNodes)
	b.RestrictEgress(group, awsfront.VpcCIDR)
	passes(t, claim, onEC2InZoneA) // The first server is out of reach, and no group filters the second.
	b.DNSServers(server)
	b.ForwardDNS(server)
	fails(t, claim, onEC2InZoneA, mountcheck.LinkDNS, "UDP 53")
	b.AllowEgress(group, "udp", 53, server+"/32")
	passes(t, claim, inZoneA)
}

func TestSecurityGroupPolicy(t *testing.T) {
	b := withPlugin(t)
	setup, group := b.On(b.FileSystem(targetInZoneA)), b.SecurityGroup()
	all, databases := &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{"role": "database"}}
	as := func(role string) mountcheck.Request {
		return mountcheck.Request{Zone: zoneA, On: mountcheck.Fargate, Pod: b.Pod(setup.Claim, handmade.WithLabel("role", role))}
	}
	database, web := as("database"), as("web")

	b.SecurityGroupPolicy(b.Namespace(), handmade.PodGroups{Pods: all, GroupIDs: []string{group}})
	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{GroupIDs: []string{group}})
	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{Pods: all, ServiceAccounts: databases, GroupIDs: []string{group}})
	passes(t, setup.Claim, database)

	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{Pods: databases, GroupIDs: []string{group}})
	fails(t, setup.Claim, database, mountcheck.LinkIngress, group)
	passes(t, setup.Claim, web)
	passes(t, setup.Claim, mountcheck.Request{Zone: zoneA, On: mountcheck.EC2, Pod: database.Pod})

	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{ServiceAccounts: all, GroupIDs: []string{b.Network.ClusterSecurityGroupID}})
	passes(t, setup.Claim, database)
	// Two policies may give the same group.
	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{Pods: databases, GroupIDs: []string{group}})
	passes(t, setup.Claim, database)
	b.SecurityGroupPolicy(setup.Namespace, handmade.PodGroups{Pods: databases, GroupIDs: []string{"sg-0123456789abcdef0"}})
	fails(t, setup.Claim, database, mountcheck.LinkNode, "sg-0123456789abcdef0")
}
