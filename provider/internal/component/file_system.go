package component

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/efs"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/policy"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// fileSystem registers the children of an EksEfsFileSystem, standalone or nested in a volume.
type fileSystem struct {
	*component
	parent pulumi.Resource
	spec   spec.FileSystem
	id     pulumi.StringOutput
	// needed holds what a mount depends on, and so what must outlive every volume.
	needed []pulumi.Resource
	network
}

func buildFileSystem(c *component) (pulumi.Map, error) {
	wanted, found := spec.ParseFileSystem(c.given)
	if err := c.report(c.undecoded, found); err != nil {
		return nil, err
	}
	s, err := c.survey(wanted.Common, func(s *survey) { s.ownedFileSystem(wanted) })
	if err != nil {
		return nil, err
	}
	wanted, _ = spec.ParseFileSystem(c.given)
	fs, err := c.startFileSystem(c.self, wanted, s)
	if err != nil {
		return nil, err
	}
	return fs.outputs(), fs.finish(pulumi.String("").ToStringOutput(), "")
}

// startFileSystem registers all but the policy, which may have to name an access point, and the settle step.
func (c *component) startFileSystem(parent pulumi.Resource, wanted spec.FileSystem, s *survey) (*fileSystem, error) {
	fs := &fileSystem{component: c, parent: parent, spec: wanted}
	if c.record.Zones == nil && s.unread != nil {
		return nil, s.unread
	}
	if wanted.Attaches {
		fs.id = c.fact(wanted.AttachID, "attachFileSystemId")
	} else if err := fs.create(); err != nil {
		return nil, err
	}
	return fs, errors.Join(fs.registerNetwork(), fs.registerBackups())
}

// immutable are the inputs whose change would make the AWS provider replace the file system with an empty one.
var immutable = []string{"creationToken", "encrypted", "kmsKeyId", "performanceMode", "availabilityZoneName"}

func (fs *fileSystem) create() error {
	storage, key := fs.spec.Storage, fs.record.Facts.Key
	args := &efs.FileSystemArgs{
		// AWS refuses a second file system with this token, which stops `up --replace`.
		CreationToken:     fs.owned(fs.record.Owner.AWSName()),
		Encrypted:         pulumi.Bool(true),
		PerformanceMode:   fs.text(storage.PerformanceMode, "storage.performanceMode"),
		ThroughputMode:    fs.text(storage.ThroughputMode, "storage.throughputMode"),
		LifecyclePolicies: fs.lifecycle(),
		Tags:              fs.tags(plan.FileSystemTags(fs.plainTags(), fs.spec.Access, fs.parent != fs.self)),
	}
	wanted := plan.Immutable{PerformanceMode: storage.PerformanceMode, Zone: storage.Zone}
	if fs.given.Has("storage.kmsKeyId") {
		if key != nil {
			wanted.KeyARN = key.ARN
		} else if !fs.ctx.DryRun() {
			return lookupFailed("storage.kmsKeyId", "kms:DescribeKey, or give the key's ARN", errors.New("the alias could not be resolved"))
		}
		args.KmsKeyId = fs.fact(wanted.KeyARN, "storage.kmsKeyId")
	}
	if fs.given.Has("storage.availabilityZone") {
		args.AvailabilityZoneName = fs.text(storage.Zone, "storage.availabilityZone")
	}
	if fs.given.Has("storage.provisionedMibps") {
		args.ProvisionedThroughputInMibps = derived[pulumi.Float64Output](fs.component, float64(storage.ProvisionedMibps), "storage.provisionedMibps")
	}

	var leftover string
	if fs.mayHaveLeftovers() {
		if found, err := fs.aws.FileSystemOf(fs.record.Owner); err == nil {
			leftover = found.ID
		}
	}
	created, err := efs.NewFileSystem(fs.ctx, fs.childName("file-system"), args,
		fs.under(fs.parent, pulumi.IgnoreChanges(immutable), fs.retained(), fs.tagged("name"), adopt(leftover)))
	if err != nil {
		return err
	}
	fs.id = created.ID().ToStringOutput()
	if fs.isNew {
		return fs.report(fs.retainedTwins())
	}
	return fs.keepsImmutable(created, wanted)
}

// keepsImmutable judges the file system's own outputs, which --target and unknown inputs cannot get around.
func (fs *fileSystem) keepsImmutable(created *efs.FileSystem, wanted plan.Immutable) error {
	if id, err := fs.awaitID(created); err != nil || id == "" {
		return err
	}
	live := wanted
	for value, output := range map[*string]pulumi.StringOutput{
		&live.KeyARN: created.KmsKeyId, &live.PerformanceMode: created.PerformanceMode, &live.Zone: created.AvailabilityZoneName,
	} {
		read, known, err := await[string](fs.component, output)
		if err != nil {
			return err
		}
		if known {
			*value = read
		}
	}
	if fs.given.Has("storage.kmsKeyId") && wanted.KeyARN == "" {
		wanted.KeyARN = live.KeyARN // A key that this update is about to make is judged at update.
	}
	return fs.report(plan.KeepsImmutable(live, wanted, fs.record.KeyARNs))
}

// retainedTwins warns of file systems that an earlier component of this name left behind.
func (fs *fileSystem) retainedTwins() (found finding.List) {
	if fs.skips(finding.FileSystemRetained) || fs.record.Facts.Region == "" {
		return nil
	}
	tagged, _ := fs.aws.TaggedEFS(fs.stackTag())
	for _, twin := range tagged {
		if strings.HasPrefix(twin.ID(), "fs-") && twin.Tags[plan.ComponentTag] == plan.TagValue(fs.Name) && twin.Tags[plan.OwnerTag] != fs.record.Owner.ID {
			found.Warn(finding.FileSystemRetained, fs.Name,
				fmt.Sprintf("this creates an empty file system, although %s was retained from an earlier component of this stack and name", twin.ID()),
				fmt.Sprintf("To get its data back, set attachFileSystemId: %s.", twin.ID()))
		}
	}
	return found
}

func (fs *fileSystem) lifecycle() efs.FileSystemLifecyclePolicyArrayInput {
	storage := fs.spec.Storage
	var policies []efs.FileSystemLifecyclePolicy
	if days := storage.InfrequentAccessDays; days > 0 {
		policies = append(policies, efs.FileSystemLifecyclePolicy{TransitionToIa: new(plan.Transition(days))})
	}
	if days := storage.ArchiveDays; days > 0 {
		policies = append(policies, efs.FileSystemLifecyclePolicy{TransitionToArchive: new(plan.Transition(days))})
	}
	if storage.ReturnOnAccess {
		policies = append(policies, efs.FileSystemLifecyclePolicy{TransitionToPrimaryStorageClass: new("AFTER_1_ACCESS")})
	}
	paths := []string{"storage.infrequentAccessAfterDays", "storage.archiveAfterDays", "storage.returnOnAccess"}
	if policies == nil && fs.given.Known(paths...) {
		return nil
	}
	return derived[efs.FileSystemLifecyclePolicyArrayOutput](fs.component, policies, paths...)
}

// retained never sets false, so that retainOnDelete on the component itself still holds.
func (fs *fileSystem) retained() pulumi.ResourceOption {
	if fs.spec.Storage.Retain {
		return pulumi.RetainOnDelete(true)
	}
	return pulumi.Composite()
}

// sourced names a child of one particular file system. When a confirmed edit changes the file system, the former
// one's children are then deleted last, after the pods have moved, and not replaced under them.
func (fs *fileSystem) sourced(suffix string) string {
	if fs.spec.AttachID != "" {
		return fs.spec.AttachID + "-" + suffix
	}
	return suffix
}

func (fs *fileSystem) registerBackups() error {
	status := "DISABLED"
	if fs.spec.Storage.Backups {
		status = "ENABLED"
	}
	_, err := efs.NewBackupPolicy(fs.ctx, fs.childName(fs.sourced("backups")), &efs.BackupPolicyArgs{
		FileSystemId: fs.id,
		BackupPolicy: efs.BackupPolicyBackupPolicyArgs{Status: fs.text(status, "storage.backups")},
	}, fs.under(fs.parent, fs.retained()))
	return err
}

// finish registers the policy and the settle step. Root is allowed only through rootAccessPointARN, unless that is empty.
func (fs *fileSystem) finish(rootAccessPointARN pulumi.StringOutput, path string) error {
	document := pulumi.All(fs.efsARN("file-system/", fs.id), rootAccessPointARN, fs.text("", "access")).ApplyT(func(arns []any) string {
		return policy.Document(fs.spec.Access.Policy(arns[0].(string), arns[1].(string))...)
	}).(pulumi.StringOutput)
	attached, err := efs.NewFileSystemPolicy(fs.ctx, fs.childName(fs.sourced("policy")),
		&efs.FileSystemPolicyArgs{FileSystemId: fs.id, Policy: document}, fs.under(fs.parent, fs.retained()))
	if err != nil {
		return err
	}
	fs.needed = append(fs.needed, attached)

	if fs.given.IsSecret("path") {
		path = "[secret]"
	}
	// The message is logged, so it cannot be secret. The ID is in the open anyway, as that of several resources.
	farewell := pulumi.Unsecret(fs.id).ApplyT(func(id string) string {
		if !fs.spec.Storage.Retain {
			return ""
		}
		return plan.Farewell(id, fs.record.Facts.Region, path)
	})
	_, err = fs.settle(fs.parent, fs.targets, fs.spec.Network.DNSSettle, "the mount targets' DNS names", farewell)
	return err
}

// efsARN builds the ARN of a file system or access point, so that none has to be looked up.
func (c *component) efsARN(kind string, id pulumi.StringOutput) pulumi.StringOutput {
	var prefix string
	if site := c.record.Facts.Site; site != nil {
		prefix = site.EFSARN(kind)
	}
	return pulumi.Sprintf("%s%s", c.fact(prefix), id)
}

func (fs *fileSystem) outputs() pulumi.Map {
	var domain string
	if site := fs.record.Facts.Site; site != nil {
		domain = site.EFSDomain()
	}
	return pulumi.Map{
		"fileSystemId":           fs.id,
		"fileSystemArn":          fs.efsARN("file-system/", fs.id),
		"dnsName":                pulumi.Sprintf("%s.%s", fs.id, fs.fact(domain)),
		"securityGroupId":        fs.groupID,
		"clientSecurityGroupIds": fs.clientGroupIDs,
		"mountTargetIds":         fs.targetIDs,
	}
}
