package mountcheck

import (
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const nfsPort = 2049

// endpoint is one end of an NFS connection.
type endpoint struct {
	groups []string
	// ranges holds every address that it may have.
	ranges []netip.Prefix
}

func (c *check) checkSecurityGroups(at place, target mountTarget) error {
	client := endpoint{[]string{c.cluster.securityGroupID}, c.cluster.ranges[at.zone]}
	if at.on == EC2 {
		client.groups = c.cluster.nodes.SecurityGroupIDs
	}
	address, err := netip.ParsePrefix(*target.IpAddress + "/32")
	if err != nil {
		return err
	}
	server := endpoint{ranges: []netip.Prefix{address}}
	if server.groups, err = c.account.targetGroups(*target.MountTargetId); err != nil {
		return err
	}

	outbound, err := c.account.nfsPeers(client.groups, func(g ec2types.SecurityGroup) []ec2types.IpPermission { return g.IpPermissionsEgress })
	if err != nil {
		return err
	}
	if !outbound.include(server) {
		return broken(LinkEgress, "the mount times out: no rule of %v lets TCP %d out to %v or %s", client.groups, nfsPort, server.groups, *target.IpAddress)
	}
	inbound, err := c.account.nfsPeers(server.groups, func(g ec2types.SecurityGroup) []ec2types.IpPermission { return g.IpPermissions })
	if err != nil {
		return err
	}
	if !inbound.include(client) {
		return broken(LinkIngress, "the mount times out: no rule of %v lets TCP %d in from %v or %v", server.groups, nfsPort, client.groups, client.ranges)
	}
	return nil
}

// peers is everyone whom some rules name.
type peers struct {
	groups []string
	ranges []netip.Prefix
}

func (a *account) nfsPeers(groupIDs []string, rules func(ec2types.SecurityGroup) []ec2types.IpPermission) (peers, error) {
	var all peers
	for _, id := range groupIDs {
		group, err := a.securityGroup(id)
		if err != nil {
			return all, err
		}
		for _, rule := range rules(group) {
			if !carriesNFS(rule) {
				continue
			}
			if err := a.addPeers(&all, rule); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

func carriesNFS(rule ec2types.IpPermission) bool {
	protocol := aws.ToString(rule.IpProtocol)
	return protocol == "-1" ||
		(protocol == "tcp" || protocol == "6") && aws.ToInt32(rule.FromPort) <= nfsPort && nfsPort <= aws.ToInt32(rule.ToPort)
}

func (a *account) addPeers(all *peers, rule ec2types.IpPermission) error {
	for _, pair := range rule.UserIdGroupPairs {
		all.groups = append(all.groups, aws.ToString(pair.GroupId))
	}
	for _, block := range rule.IpRanges {
		prefix, err := netip.ParsePrefix(aws.ToString(block.CidrIp))
		if err != nil {
			return err
		}
		all.ranges = append(all.ranges, prefix)
	}
	for _, list := range rule.PrefixListIds {
		prefixes, err := a.prefixList(aws.ToString(list.PrefixListId))
		if err != nil {
			return err
		}
		all.ranges = append(all.ranges, prefixes...)
	}
	return nil
}

func (p peers) include(e endpoint) bool {
	return slices.ContainsFunc(e.groups, func(id string) bool { return slices.Contains(p.groups, id) }) ||
		!slices.ContainsFunc(e.ranges, func(wanted netip.Prefix) bool { return !covers(p.ranges, wanted) })
}

// covers reports whether the prefixes, taken together, hold every address of wanted.
func covers(prefixes []netip.Prefix, wanted netip.Prefix) bool {
	bySize := slices.SortedFunc(slices.Values(prefixes), func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
	size := func(p netip.Prefix) uint64 { return 1 << (32 - p.Bits()) }
	var counted []netip.Prefix
	var addresses uint64
	for _, prefix := range bySize {
		// Two prefixes that overlap are nested, and the larger comes first.
		if prefix.Overlaps(wanted) && !slices.ContainsFunc(counted, prefix.Overlaps) {
			counted = append(counted, prefix)
			addresses += size(prefix)
		}
	}
	return addresses >= size(wanted)
}
