package plan

import (
	"cmp"
	"slices"
	"strings"
)

// Unusable says why the subnet cannot hold a mount target, or returns "".
func (s Subnet) Unusable() string {
	switch {
	case !IsRegularZone(s.Zone, s.Site.Region):
		return "is in " + s.Zone + ", and EFS has no mount targets in Local or Wavelength Zones"
	case s.Outpost:
		return "is on an Outpost, where EFS has no mount targets"
	case !s.Range.IsValid():
		return "has no IPv4 addresses"
	}
	return ""
}

// IsRegularZone tells the region's own zones, such as us-east-1a, from the likes of us-east-1-bos-1a.
func IsRegularZone(zone, region string) bool {
	letter, inRegion := strings.CutPrefix(zone, region)
	return inRegion && len(letter) == 1
}

// ChooseSubnets picks the subnet for each zone's mount target. A zone keeps its former subnet while that is a
// candidate, because moving a target breaks its mounts. With onlyZone, no other zone gets one.
func ChooseSubnets(candidates []Subnet, clusterSubnetIDs []string, onlyZone string, former map[string]string) map[string]string {
	rank := func(s Subnet) []bool {
		return []bool{s.ID == former[s.Zone], !s.Full, slices.Contains(clusterSubnetIDs, s.ID), !s.Public}
	}
	byPreference := slices.SortedFunc(slices.Values(candidates), func(a, b Subnet) int {
		return cmp.Or(slices.CompareFunc(rank(a), rank(b), trueFirst), cmp.Compare(a.ID, b.ID))
	})
	chosen := map[string]string{}
	for _, subnet := range byPreference {
		if chosen[subnet.Zone] == "" && subnet.Unusable() == "" && (onlyZone == "" || subnet.Zone == onlyZone) {
			chosen[subnet.Zone] = subnet.ID
		}
	}
	return chosen
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
