package awsfront

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// nodeProfilePrefix starts the name of the instance profile of a cluster's nodes. The cluster's name ends it.
const nodeProfilePrefix = "sandbox-nodes-"

type instance struct {
	ID       string  `xml:"instanceId"`
	VpcID    string  `xml:"vpcId"`
	SubnetID string  `xml:"subnetId"`
	Address  string  `xml:"privateIpAddress"`
	Profile  string  `xml:"iamInstanceProfile>arn"`
	Groups   []group `xml:"groupSet>item"`
}

type group struct {
	ID string `xml:"groupId"`
}

func replyXML(value any) (*response, error) {
	body, err := xml.Marshal(value)
	return &response{http.StatusOK, http.Header{"Content-Type": {"text/xml"}}, body}, err
}

// clusterIn returns a cluster of the VPC, the seeded one if it is there, or nil.
func (f *Front) clusterIn(region, vpcID string) (found *cluster) {
	for key, c := range f.clusters {
		if key.region == region && c.vpcID == vpcID && (found == nil || c.name == ClusterName) {
			found = c
		}
	}
	return found
}

// describeInstances answers a request for the instances of a cluster's VPC with those behind the EC2 nodes, which
// moto does not have: one in each of the zones a, b and c, with the IDs that the nodes' providerIDs hold.
func (f *Front) describeInstances(r *request) (*response, error) {
	c := f.clusterIn(r.Region, r.params.Get("Filter.1.Value.1"))
	if c == nil || r.params.Get("Filter.1.Name") != "vpc-id" || r.params.Has("Filter.2.Name") {
		return f.forward(r)
	}
	subnets, err := f.motoEC2(r.Region).DescribeSubnets(r.ctx, &ec2.DescribeSubnetsInput{Filters: filter("vpc-id", c.vpcID)})
	if err != nil {
		return nil, err
	}
	var groups []group
	for _, id := range c.nodeIdentity(r.Region).SecurityGroupIDs {
		groups = append(groups, group{id})
	}
	byID := map[string]instance{}
	for _, subnet := range subnets.Subnets {
		number := slices.Index([]string{"a", "b", "c"}, strings.TrimPrefix(*subnet.AvailabilityZone, r.Region)) + 1
		id := fmt.Sprintf("i-%017x", number)
		if _, placed := byID[id]; number == 0 || placed {
			continue
		}
		address := netip.MustParsePrefix(*subnet.CidrBlock).Addr().As4()
		address[3] += 10
		byID[id] = instance{
			ID: id, VpcID: c.vpcID, SubnetID: *subnet.SubnetId, Address: netip.AddrFrom4(address).String(), Groups: groups,
			Profile: "arn:" + partition(r.Region) + ":iam::" + AccountID + ":instance-profile/" + nodeProfilePrefix + c.name,
		}
	}
	return replyXML(struct {
		XMLName   xml.Name   `xml:"DescribeInstancesResponse"`
		Instances []instance `xml:"reservationSet>item>instancesSet>item"`
	}{Instances: slices.Collect(maps.Values(byID))})
}

// getInstanceProfile knows the profiles that describeInstances names.
func (f *Front) getInstanceProfile(r *request) (*response, error) {
	for key, c := range f.clusters {
		if r.params.Get("InstanceProfileName") == nodeProfilePrefix+c.name {
			return replyXML(struct {
				XMLName xml.Name `xml:"GetInstanceProfileResponse"`
				Role    string   `xml:"GetInstanceProfileResult>InstanceProfile>Roles>member>Arn"`
			}{Role: c.nodeIdentity(key.region).RoleARN})
		}
	}
	return f.forward(r)
}
