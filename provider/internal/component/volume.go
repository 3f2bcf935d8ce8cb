package component

import (
	"errors"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/kube"
)

// volume registers the children of an EksEfsVolume.
type volume struct {
	*cluster
	spec         spec.Volume
	survey       *survey
	fileSystemID pulumi.StringOutput
	point        accessPoint
	// needed holds the nested file system's children that a mount depends on.
	needed []pulumi.Resource
}

func buildVolume(c *component) (pulumi.Map, error) {
	wanted, found := spec.ParseVolume(c.given)
	if err := c.report(c.undecoded, found); err != nil {
		return nil, err
	}
	s, err := c.survey(wanted.Common, func(s *survey) {
		access := func() finding.List { return s.access(wanted.Common) }
		if wanted.Nested != nil {
			s.ownedFileSystem(*wanted.Nested, access)
		} else {
			s.borrowedFileSystem(wanted.FileSystemID, wanted.AccessPointID, wanted.Mounting(), access)
		}
	})
	if err != nil {
		return nil, err
	}
	v := &volume{survey: s}
	v.spec, _ = spec.ParseVolume(c.given)
	v.cluster, err = c.openCluster(v.spec.Common,
		spec.Permission{Verb: "create", Resource: "persistentvolumes"},
		spec.Permission{Verb: "create", Resource: "persistentvolumeclaims", Namespace: v.spec.Claim.Namespace})
	if err != nil {
		return nil, err
	}

	// Where a zone may be uncovered, the nodes are judged first: a file system made before a refusal would be retained.
	judgeFirst := v.spec.Nested != nil && !s.coversVPC(c.record.Zones)
	if judgeFirst {
		if err := v.judgeNodes(); err != nil {
			return nil, err
		}
	}
	outputs, err := v.registerAWS()
	if err == nil && !judgeFirst {
		err = v.judgeNodes()
	}
	if err != nil {
		return nil, err
	}
	pairOutputs, err := v.registerPair()
	maps.Copy(outputs, pairOutputs)
	return outputs, err
}

// registerAWS does not wait for the gate, so that the cluster and the file system get ready side by side.
func (v *volume) registerAWS() (pulumi.Map, error) {
	outputs := pulumi.Map{"securityGroupId": pulumi.String(""), "mountTargetIds": pulumi.StringMap{}}
	var fs *fileSystem
	var err error
	if v.spec.Nested == nil {
		v.fileSystemID = v.text(v.spec.FileSystemID, fileSystemPath)
	} else {
		var nested pulumi.ResourceState
		if err := v.ctx.RegisterComponentResource(TypeOf(spec.FileSystemMember), v.Name, &nested, pulumi.Parent(v.self)); err != nil {
			return nil, err
		}
		if fs, err = v.startFileSystem(&nested, *v.spec.Nested, v.survey); err != nil {
			return nil, err
		}
		v.fileSystemID = fs.id
		outputs["securityGroupId"], outputs["mountTargetIds"] = fs.groupID, fs.targetIDs
	}

	if v.spec.AccessPoint == nil {
		v.point = v.existingAccessPoint(v.spec.AccessPointID)
	} else if v.point, err = v.newAccessPoint(*v.spec.AccessPoint, v.fileSystemID); err != nil {
		return nil, err
	}
	pointARN := v.efsARN("access-point/", v.point.id)

	if fs != nil {
		rootThrough := v.text("", "uid", "gid")
		if fs.spec.Access.AllowRoot {
			rootThrough = pointARN
		}
		err = errors.Join(fs.finish(rootThrough, v.spec.AccessPoint.Path), v.ctx.RegisterResourceOutputs(fs.parent, fs.outputs()))
		v.needed = fs.needed
	}
	maps.Copy(outputs, pulumi.Map{
		"fileSystemId": v.fileSystemID, "fileSystemArn": v.efsARN("file-system/", v.fileSystemID),
		"accessPointId": v.point.id, "accessPointArn": pointARN,
		"path": v.point.path, "uid": v.point.uid, "gid": v.point.gid,
	})
	return outputs, err
}

func (v *volume) onlyZone() string {
	var storage spec.Storage
	if v.spec.Nested != nil {
		storage = v.spec.Nested.Storage
	}
	return v.record.Facts.OnlyZone(storage)
}

func (v *volume) judgeNodes() error {
	client, err := v.live()
	if client == nil {
		return err
	}
	path, targetZones := fileSystemPath, v.survey.targetZones
	if v.spec.Nested != nil {
		path, targetZones = subnetsPath, v.record.Zones
	}
	nodes := v.nodes(client)
	found := v.survey.nodesReach(path, nodes, targetZones, v.onlyZone())
	if v.spec.IAM {
		found.Add(rules.IAMOnFargate("iam", nodes))
	}
	return v.report(found)
}

// readyForClaim waits until the claim can be made and, once bound, mounted.
func (v *volume) readyForClaim(client *kube.Client) error {
	claim := v.spec.Claim
	if err := v.awaitNamespace(client, claim.Namespace); err != nil {
		return err
	}
	if claim.Name != "" {
		holder, _ := client.Claim(v.Waits, claim.Namespace, claim.Name)
		if err := v.report(v.nameFree("claimName", "claim", holder)); err != nil {
			return err
		}
	}
	return v.awaitDriver(client)
}
