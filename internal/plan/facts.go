// Package plan decides, by pure functions of specifications and facts, what the components register.
package plan

import (
	"cmp"
	"net/netip"

	"github.com/eksefs/pulumi-eksefs/internal/rules"
)

// Value is a string, list or map, or something that the caller resolves to one later.
type Value = any

// Site is the account and VPC in which a component's resources live.
type Site struct {
	Partition string `json:"partition"`
	Account   string `json:"account"`
	Region    string `json:"region"`
	VPCID     string `json:"vpcId"`
}

// Cluster is what the package needs to know of an EKS cluster.
type Cluster struct {
	Site            Site     `json:"site"`
	Name            string   `json:"name"`
	ARN             string   `json:"arn"`
	Endpoint        string   `json:"endpoint"`
	Authority       string   `json:"authority"`
	SecurityGroupID string   `json:"securityGroupId"`
	SubnetIDs       []string `json:"subnetIds"`
	// Issuer is the OIDC issuer without its scheme, as IAM writes it.
	Issuer string `json:"issuer"`
}

// Subnet is a place for a mount target.
type Subnet struct {
	ID, Zone              string
	Site                  Site
	Range                 netip.Prefix
	Public, Outpost, Full bool
}

// ExistingFileSystem is a file system that the component did not create in this deployment.
type ExistingFileSystem struct {
	ID string `json:"id"`
	// Zone is set for One Zone storage.
	Zone string `json:"zone,omitempty"`
	// OwnerID is the ID of the component that created it, if one did.
	OwnerID string `json:"ownerId,omitempty"`
	// Policy is what the owner's tag says of the policy, for which there is no lookup.
	Policy string `json:"policy,omitempty"`
}

// ExistingAccessPoint is an access point given by its ID.
type ExistingAccessPoint struct {
	ID           string           `json:"id"`
	FileSystemID string           `json:"fileSystemId"`
	Path         string           `json:"path"`
	User         *rules.Identity  `json:"user,omitempty"`
	Creation     *rules.Directory `json:"creation,omitempty"`
	OwnerID      string           `json:"ownerId,omitempty"`
}

// EFSARN returns the ARN of a file system or access point, such as "file-system/fs-1234abcd".
func (s Site) EFSARN(resource string) string {
	return "arn:" + s.Partition + ":elasticfilesystem:" + s.Region + ":" + s.Account + ":" + resource
}

// domains holds the DNS suffix of each partition that has one of its own.
var domains = map[string]string{
	"aws-cn": "amazonaws.com.cn", "aws-eusc": "amazonaws.eu",
	"aws-iso": "c2s.ic.gov", "aws-iso-b": "sc2s.sgov.gov", "aws-iso-e": "cloud.adc-e.uk", "aws-iso-f": "csp.hci.ic.gov",
}

// EFSDomain is what follows a file system's ID in its DNS name.
func (s Site) EFSDomain() string {
	return "efs." + s.Region + "." + cmp.Or(domains[s.Partition], "amazonaws.com")
}
