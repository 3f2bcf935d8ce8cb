// Package model runs sequences of edits, failures, drift, reverts and engine flags against a World, and checks after
// each Pulumi operation that no data was lost or hidden. The sequences are text: see Step.
package model

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// World is one stack, and the account and clusters that it deploys to.
type World interface {
	// Reset empties the stack, and returns what a program may name.
	Reset() Site
	Run(Operation) Outcome
	// Inventory reads what exists, without asking the stack.
	Inventory() Inventory
	// URNs lists the stack's resources.
	URNs() []string
	DeleteByHand(Object)
	// RenameInState is `pulumi state rename`.
	RenameInState(urn, name string)
}

// Saver is a World that can return to a moment, so that a common first step is deployed only once.
type Saver interface {
	Save() (restore func())
}

// The clusters of a Site. All are in one VPC.
const (
	MainCluster   = "main"
	SecondCluster = "second"
	// DeniedCluster works, but the caller may not describe it.
	DeniedCluster = "denied"
	// DriverlessCluster has EC2 nodes on which the CSI driver does not run, unless the program installs it.
	DriverlessCluster = "driverless"
)

// Site gives the real names of what sequences call by fixed words.
type Site struct {
	Clusters map[string]Cluster
	// Namespaces has "default" and "apps", and "missing", which does not exist.
	Namespaces map[string]string
	// Subnets has "all" and "moved", which cover every zone, and "one", which does not.
	Subnets map[string][]string
	// Zones are those in which the clusters have nodes.
	Zones []string
	// FileSystems has someone else's "existing", with mount targets, and "spare", without.
	FileSystems map[string]string
	// AccessPointID is someone else's, on the existing file system.
	AccessPointID string
	// TargetAddresses holds those of the existing file system's mount targets, by zone ID.
	TargetAddresses map[string]string
	// SecurityGroupID is that of the existing file system's mount targets. It admits every cluster.
	SecurityGroupID string
	// ReadyTimeoutSeconds is long enough for everything that can succeed, even on a busy machine.
	ReadyTimeoutSeconds int
}

// Cluster is an EKS cluster.
type Cluster struct {
	Name, Kubeconfig, SecurityGroupID string
	// NodeGroupID is set if the EC2 nodes carry this security group, and not the cluster's.
	NodeGroupID string
}

// Command is a command of the Pulumi CLI.
type Command string

// The commands that a World runs. Up skips the preview.
const (
	Up      Command = "up"
	Preview Command = "preview"
	Refresh Command = "refresh"
	Destroy Command = "destroy"
)

// Operation is one run of the engine.
type Operation struct {
	Command Command
	Program pulumi.RunFunc
	// Undeployed is set unless the state is what a whole update with this program has left.
	Undeployed bool
	Flags
	// Fault is nil if nothing is to go wrong.
	Fault *Fault
}

// Flags are the CLI's flags. In an Operation, the lists hold URNs or patterns of them.
type Flags struct {
	Targets, Excludes, Replaces                []string
	TargetDependents, ContinueOnError, Refresh bool
	// Plan makes a preview save a plan, and an update follow the last one.
	Plan bool
	// RunProgram makes a refresh or a destroy run the program.
	RunProgram bool
}

// Partial reports whether the operation may leave resources out.
func (f Flags) Partial() bool { return len(f.Targets)+len(f.Excludes) > 0 }

// Outcome is what came of an Operation.
type Outcome struct {
	Failed           bool
	Errors, Warnings []Diagnostic
	// Changes names the steps that change something, such as "create data-claim".
	Changes []string
	// Crash describes a panic, a hang or a damaged state.
	Crash string
	// EngineDamage is set if the engine has damaged the state by itself: with a flag that keeps resources back, it mishandles
	// one that an earlier update replaced and did not get to delete, or one that an alias renames. A destroy with the program
	// mishandles what differs between the program and the state. docs/reference/edits.md warns of all three.
	EngineDamage bool
	// Struck is the call that the fault hit, pinned so that a replay hits it too.
	Struck *Fault
}

// Diagnostic is a message of the engine. Its URN may be empty.
type Diagnostic struct{ URN, Text string }

// Part is a kind of object that can be deleted by hand.
type Part string

// The parts.
const (
	FileSystemPart  Part = "file-system"
	AccessPointPart Part = "access-point"
	MountTargetPart Part = "mount-target"
	ClaimPart       Part = "claim"
	// NamespacePart goes with all that is in it.
	NamespacePart Part = "namespace"
)

// Object is a claim or its namespace, or an AWS resource with its ID.
type Object struct {
	Part  Part
	ID    string
	Claim Place
}
