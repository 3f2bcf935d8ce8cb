package integration

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

var unverified = inputs{"verify": inputs{"mode": "off"}}

// behindACL returns a file system whose mount targets are in subnets of their own, with these rules.
func behindACL(rules ...handmade.ACLRule) func(*handmade.Builder) handmade.FileSystemSpec {
	return func(hand *handmade.Builder) handmade.FileSystemSpec {
		spec := handmade.FileSystemSpec{SubnetIDs: map[string]string{}}
		var subnets []string
		for _, zone := range hand.Zones() {
			spec.SubnetIDs[zone] = hand.Subnet(zone, handmade.IPv4).ID
			subnets = append(subnets, spec.SubnetIDs[zone])
		}
		hand.NetworkACL(rules, subnets...)
		return spec
	}
}

// testBlockedWays breaks one link at a time, which the mount check, the doctor and a volume must each name.
func testBlockedWays(t *testing.T, world *harness.World) {
	nfsIn, answersOut := handmade.ACLRule{Number: 10, From: 2049, To: 2049}, handmade.ACLRule{Number: 10, Egress: true, From: 1024, To: 65535}
	for name, c := range map[string]struct {
		build   func(*handmade.Builder) handmade.FileSystemSpec
		link    mountcheck.Link
		finding string
		refused bool
	}{
		"only HTTPS and DNS out": {func(hand *handmade.Builder) handmade.FileSystemSpec {
			group := hand.Nodes(awsfront.SelfManagedNodes)
			hand.OnlyHTTPSAndDNSOut(group)
			return handmade.FileSystemSpec{Sources: []string{group}}
		}, mountcheck.LinkEgress, "egress-blocked", true},
		"a part of each subnet": {func(*handmade.Builder) handmade.FileSystemSpec {
			return handmade.FileSystemSpec{Sources: []string{"10.0.0.0/28", "10.0.16.0/28", "10.0.32.0/28"}}
		}, mountcheck.LinkIngress, "ingress-blocked", true},
		"an ACL without 2049":         {behindACL(answersOut), mountcheck.LinkNetworkACL, "acl-blocked", true},
		"an ACL without return ports": {behindACL(nfsIn), mountcheck.LinkNetworkACL, "acl-blocked", true},
		"DNS64": {func(hand *handmade.Builder) handmade.FileSystemSpec {
			zones := map[string]awsfront.ZoneNodes{}
			for _, zone := range hand.Zones() {
				subnet := hand.Subnet(zone, handmade.DualStack).ID
				hand.SetDNS64(subnet, true)
				zones[zone] = awsfront.ZoneNodes{SubnetID: subnet}
			}
			hand.SetNodes(awsfront.Nodes{Zones: zones})
			return handmade.FileSystemSpec{}
		}, mountcheck.LinkDNS64, "dns64", false},
		"other DNS servers": {func(hand *handmade.Builder) handmade.FileSystemSpec {
			hand.DNSServers("192.168.0.53")
			return handmade.FileSystemSpec{}
		}, mountcheck.LinkDNS, "custom-dns", false},
	} {
		t.Run(name, func(t *testing.T) {
			hand := world.ByHand(t)
			fs := hand.FileSystem(c.build(hand))
			claim := hand.On(fs).Claim
			assertFailsEverywhere(t, world, mountcheck.Request{Namespace: claim.Namespace, Claim: claim.Name}, c.link)
			diagnosis := world.Doctor(t, claim.Namespace, claim.Name)
			assert.Contains(t, diagnosis.IDs(), c.finding, diagnosis.Text)
			if result := world.Stack(t).Try("up", volumeOn(fs, unverified)); c.refused {
				result.RequireRefused(t, c.finding)
			} else {
				assertWarnsOnly(t, result, c.finding)
			}
		})
	}

	t.Run("an ACL that lets just enough through", func(t *testing.T) {
		hand, stack := world.ByHand(t), world.Stack(t)
		fs, saved := hand.FileSystem(behindACL(nfsIn, answersOut)(hand)), filepath.Join(t.TempDir(), "plan.json")
		requirePasses(t, world, writeTo(stack.Up(volumeOn(fs, nil)).RequireQuiet(t).Of("data")))
		assertNoTracesOfThePlugin(t, stack)
		edited := volumeOn(fs, inputs{"labels": inputs{"team": "blue"}})
		stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
		stack.Preview(edited, "--save-plan", saved)
		stack.Up(edited, "--plan", saved).RequireQuiet(t)
		stack.Up(edited, "--refresh", "--expect-no-changes").RequireQuiet(t)
	})
}

func testSecurityGroupPolicy(t *testing.T, world *harness.World) {
	hand, stack := world.ByHand(t), world.Stack(t)
	namespace, group := hand.Namespace(), hand.SecurityGroup()
	hand.SecurityGroupPolicy(namespace, handmade.PodGroups{Pods: &metav1.LabelSelector{}, GroupIDs: []string{group}})
	volume := unverified.With(inputs{"namespace": namespace})

	warned := stack.Up(volumeWith(volume))
	assertWarnsOnly(t, warned, "ingress-blocked")
	assert.Contains(t, warned.Text, group)
	data := warned.Of("data")
	onFargate := writeTo(data)
	onFargate.On = mountcheck.Fargate
	assertFailsEverywhere(t, world, onFargate, mountcheck.LinkIngress)
	diagnosis := world.Doctor(t, namespace, data.Text("claimName"))
	assert.Contains(t, diagnosis.IDs(), "ingress-blocked", diagnosis.Text)
	assert.Contains(t, diagnosis.Text, group)

	stack.Up(volumeWith(volume.With(inputs{"network": inputs{"clientSecurityGroupIds": []any{group}}}))).RequireQuiet(t)
	requirePasses(t, world, writeTo(data))
}
