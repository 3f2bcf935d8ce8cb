package component

import (
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/guard"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/preflight"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/survey"
)

// deployVolume is an update of an EksEfsVolume, from its inputs to its receipt.
func deployVolume(r request) error {
	wanted, found := spec.ParseVolume(r.programInputs)
	if err := r.report(r.undecoded, found); err != nil {
		return err
	}
	seen, err := r.observe(wanted.Common, r.volumeSurvey(wanted))
	if err != nil {
		return err
	}
	s, err := r.remember(seen)
	if err != nil {
		return err
	}
	v := s.planVolume(effectiveSpec(s, wanted, spec.ParseVolume))
	if v.Spec.Nested == nil {
		if err := s.followOwner(); err != nil {
			return err
		}
	}
	if err := s.checkVolume(v); err != nil {
		return err
	}
	if err := s.awaitFailover(v.Spec.Common); err != nil {
		return err
	}
	if v.Spec.RenderOnly {
		return s.renderVolume(v)
	}

	// The cluster and the file system get ready side by side, unless the clients have to be checked first.
	clientsFirst := s.mustCheckClientsFirst(v)
	if !clientsFirst {
		if err := s.registerInAWS(v); err != nil {
			return err
		}
	}
	if err := s.awaitReady(v.Spec.Common, v.Permissions()...); err != nil {
		return err
	}
	cluster, err := s.connect(v.Spec.Common)
	if err != nil {
		return err
	}
	if v, err = s.withLiveClaim(cluster, v); err != nil {
		return err
	}
	if err := s.checkAbandonedAdoptions(cluster, v.Spec.Common); err != nil {
		return err
	}
	adoptsClaim, err := s.checkAdoption(cluster, v)
	if err != nil {
		return err
	}
	if err := s.checkNodes(cluster, v); err != nil {
		return err
	}
	if clientsFirst {
		if err := s.registerInAWS(v); err != nil {
			return err
		}
	}

	// The Kubernetes provider starts while the checks wait.
	if err := s.engine.Register(plan.Provider(v.Context, adoptsClaim)); err != nil {
		return err
	}
	// A chart that makes its own claim may make its namespace too.
	if !v.Spec.Claim.Reserved {
		if err := s.awaitNamespace(cluster, v.Spec.Common, v.Spec.Claim.Namespace); err != nil {
			return err
		}
	}
	if err := s.awaitNodePlugin(cluster, v.Spec.Common, spec.Driver{}); err != nil {
		return err
	}
	if err := s.registerClaim(cluster, v); err != nil {
		return err
	}
	if err := s.registerContents(v); err != nil {
		return err
	}
	if err := s.shareVolume(v); err != nil {
		return err
	}
	if err := s.registerVerify(cluster, v); err != nil {
		return err
	}
	return s.finish(v.Spec.Common)
}

// renderVolume is the rest of an update with renderOnly, which never calls Kubernetes.
func (s scope) renderVolume(v plan.Volume) error {
	if err := s.check(s.checkNetworkPath(s.topologyOf(v), facts.NetworkPath{})); err != nil {
		return err
	}
	if err := s.registerInAWS(v); err != nil {
		return err
	}
	if err := s.engine.Register(v.Rendered()); err != nil {
		return err
	}
	if err := s.shareVolume(v); err != nil {
		return err
	}
	return s.finish(v.Spec.Common)
}

func (r request) volumeSurvey(wanted spec.Volume) memberSurvey {
	if wanted.Nested != nil {
		return r.managedSurvey(*wanted.Nested, wanted.Mounting())
	}
	return r.existingSurvey(wanted.Common, wanted.Mounting())
}

// planVolume finds what the volume has in AWS already, and returns its planner.
func (s scope) planVolume(wanted spec.Volume) plan.Volume {
	if wanted.Nested != nil {
		wanted.Nested = new(s.Record.AsAdopted(*wanted.Nested))
	}
	wanted = s.Record.AsOnReplica(wanted)
	live := s.aws().ReadChildren(s.seen.AWS, wanted.Nested, wanted.AccessPoint)
	return plan.Volume{Context: s.Context, Spec: wanted, Seen: s.seen.AWS, Live: live}
}

// checkVolume runs the checks that need the memo's answer, and no child.
func (s scope) checkVolume(v plan.Volume) error {
	admitted, err := s.checkOwnAccessPoint(v)
	if err != nil {
		return err
	}
	note, shared := s.checkDirectory(v)
	found := slices.Concat(admitted, shared, s.checkReplica(v.Spec.Common, !v.Spec.ReadOnly), preflight.Leftovers(s.Name, v.Live))
	if s.engine.Protected {
		found.Add(guard.Protected(s.Name, s.History, v.Spec))
	}
	return s.engine.RefuseIfTargeted(s.announce(note, found))
}

// mustCheckClientsFirst reports whether a refusal would come too late once the AWS children are registered.
func (s scope) mustCheckClientsFirst(v plan.Volume) bool {
	switch {
	case v.Spec.Adopt:
		return true
	case v.Spec.Nested == nil:
		// On another's file system, an access point is made only for a deployer who may also make the claim.
		return true
	case s.ChangesTargetGroups():
		// Check the nodes before changing the groups of live mount targets.
		return true
	}
	// AWS alone may show that nodes could be cut off. A file system that is made before the refusal would be retained.
	return !s.seen.AWS.CoversVPC(s.Record.Zones) || !s.IsDeployed() && hasDoubts(s.checkNetworkPath(s.topologyOf(v), facts.NetworkPath{}))
}

func (s scope) registerInAWS(v plan.Volume) error {
	if v.Spec.Nested != nil {
		if err := s.registerStorage(v.FileSystem()); err != nil {
			return err
		}
	}
	return s.registerGuarded(v.AWS())
}

func (s scope) topologyOf(v plan.Volume) rules.MountTopology {
	topology := s.existingTopology()
	if v.Spec.Nested != nil {
		topology = preflight.ManagedTopology(v.FileSystem())
	}
	topology.Namespace, topology.MountOptions, topology.EC2Only = v.Spec.Claim.Namespace, v.Spec.MountOptions, v.Spec.EC2Only()
	topology.AddressesByZone = v.AddressesByZone()
	return topology
}

// checkNodes checks, at update, that the cluster's nodes can reach the mount targets.
func (s scope) checkNodes(cluster survey.Kubernetes, v plan.Volume) error {
	if s.Preview {
		return nil
	}
	topology := s.topologyOf(v)
	clients := survey.ReadClients(s.operation.Waits, cluster, topology)
	found := slices.Concat(preflight.Nodes(topology, clients.Nodes, s.seen.AWS), s.checkNetworkPath(topology, clients))
	if v.Spec.IAM {
		found.Add(rules.IAMOnFargate(spec.IAMPath, clients.Nodes.Value))
	}
	return s.check(found)
}

func (s scope) shareVolume(v plan.Volume) error {
	if v.Spec.Nested == nil {
		return s.shareFileSystem(nil)
	}
	return s.shareFileSystem(new(v.FileSystem()))
}
