// Package rules judges whether a volume can mount. The components gather the facts through Pulumi, the doctor
// through the AWS and Kubernetes APIs, and both ask here. A caller leaves out a rule whose facts it could not read.
package rules

import "net/netip"

// DriverName is the CSI driver's name, and that of its CSIDriver object.
const DriverName = "efs.csi.aws.com"

// NFSPort carries all EFS traffic, TLS included.
const NFSPort = 2049

// VPC is what EFS needs to know of a VPC.
type VPC struct {
	ID                       string
	DNSSupport, DNSHostnames bool
}

// MountTarget is a file system's address in one zone.
type MountTarget struct {
	ID, Zone, SubnetID, VPCID string
	SecurityGroupIDs          []string
}

// GroupRule is one security group rule. Its peer is a group, or address ranges.
type GroupRule struct {
	Protocol         string
	FromPort, ToPort int
	GroupID          string
	Ranges           []netip.Prefix
	// Unresolved marks a prefix list whose entries could not be read. It is taken to match.
	Unresolved bool
}

// Peer is the other end of a connection, as security groups see it.
type Peer struct {
	// Name describes it in messages.
	Name             string
	SecurityGroupIDs []string
	Ranges           []netip.Prefix
}

// Node is a Kubernetes node.
type Node struct {
	Name   string
	Labels map[string]string
}

// Labels that EKS puts on nodes.
const (
	ZoneLabel    = "topology.kubernetes.io/zone"
	ComputeLabel = "eks.amazonaws.com/compute-type"
)

// Zone returns the node's availability zone, or "" outside AWS.
func (n Node) Zone() string { return n.Labels[ZoneLabel] }

// Fargate reports whether the node mounts with Fargate's built-in driver.
func (n Node) Fargate() bool { return n.Labels[ComputeLabel] == "fargate" }

// NeedsPlugin reports whether the node mounts through the driver's DaemonSet.
func (n Node) NeedsPlugin() bool {
	return !n.Fargate() && n.Labels[ComputeLabel] != "hybrid" && n.Labels["kubernetes.io/os"] != "windows"
}

// CSIDriver holds the fields of the CSIDriver object that decide whether a mount works.
type CSIDriver struct {
	AttachRequired, PodInfoOnMount bool
}

// Identity is a POSIX user.
type Identity struct {
	UID, GID      int64
	SecondaryGIDs []int64
}

// Directory is the owner and mode of a directory.
type Directory struct {
	UID, GID int64
	Mode     uint32
}
