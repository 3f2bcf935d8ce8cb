package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// FileSystemKey is that of the component's own file system, and NestedKey that of the group that holds it in a volume.
const FileSystemKey, NestedKey = "file-system", "nested"

const fileSystemResource = "aws:efs/fileSystem:FileSystem"

// The children whose settings a component reads back, each with the output that holds its setting.
const (
	PolicyType, PolicyOutput   = "aws:efs/fileSystemPolicy:FileSystemPolicy", "policy"
	BackupsType, BackupsOutput = "aws:efs/backupPolicy:BackupPolicy", "backupPolicy.status"
)

var settingOutputs = map[string]string{PolicyType: PolicyOutput, BackupsType: BackupsOutput}

// FileSystem plans the children of an EksEfsFileSystem, standalone or nested in a volume.
type FileSystem struct {
	Context
	Spec spec.FileSystem
	Live facts.Children
	// Seen holds what an adopted file system has now.
	Seen   facts.AWS
	Nested bool
}

// immutable are the inputs whose change would make the AWS provider replace the file system with an empty one.
var immutable = []string{"creationToken", "encrypted", "kmsKeyId", "performanceMode", "availabilityZoneName"}

func (fs FileSystem) parent() string {
	if fs.Nested {
		return NestedKey
	}
	return ""
}

func (fs FileSystem) id() Value {
	if fs.Spec.Attaches {
		return fs.fact(fs.Spec.AttachID, spec.AttachFileSystemIDPath)
	}
	return IDOf(FileSystemKey)
}

// Storage is the first stage: the file system alone, so that its fixed settings are checked before anything else changes.
func (fs FileSystem) Storage() (p Plan) {
	p.Notes = fs.priceNotes()
	if fs.Nested {
		p.add(Child{Key: NestedKey, Type: FileSystemType, Group: true, Inputs: fs.outputs()})
	}
	if fs.Spec.Adopts {
		fs.addAdopted(&p)
	}
	if !fs.Spec.Attaches {
		p.add(fs.child())
	}
	return p
}

// retention comes between the file system and its mount targets, so that its deletion can be refused.
func (fs FileSystem) retention() Child {
	step := Child{
		Key: fs.keyForFileSystem("retention"), Type: RetentionType, Parent: fs.parent(),
		Optional: true, Inputs: object{FileSystemInput: fs.id()},
	}
	if fs.guardStorage(&step); !fs.Spec.Attaches {
		step.After = []string{FileSystemKey}
	}
	return step
}

func (fs FileSystem) child() Child {
	storage, given, ownTags := fs.Spec.Storage, fs.Record.Given, map[string]string{}
	if policy := fs.Record.Retention.Tag(); policy != "" {
		ownTags[past.RetentionTag] = policy
	}
	inputs := object{
		// AWS refuses a second file system with this token.
		"creationToken":     fs.fromOwnerID(fs.Record.Owner.CreationToken()),
		"encrypted":         true,
		"performanceMode":   fs.from(storage.PerformanceMode, spec.PerformanceModePath),
		"throughputMode":    fs.from(storage.ThroughputMode, spec.ThroughputModePath),
		"lifecyclePolicies": fs.lifecycle(facts.Lifecycle{}),
		"tags":              fs.tags(ownTags),
	}
	if given.Has(spec.KeyPath) {
		inputs["kmsKeyId"] = fs.fact(fs.Record.Facts.KeyARN(), spec.KeyPath)
	}
	if given.Has(spec.ZonePath) {
		inputs["availabilityZoneName"] = fs.from(storage.Zone, spec.ZonePath)
	}
	if given.Has(spec.ProvisionedMibpsPath) {
		inputs["provisionedThroughputInMibps"] = fs.from(storage.ProvisionedMibps, spec.ProvisionedMibpsPath)
	}
	return Child{Key: FileSystemKey, Type: fileSystemResource, Parent: fs.parent(), Inputs: inputs,
		Import: fs.Live.FileSystem.Value, Reads: []string{"kmsKeyId", "performanceMode", "availabilityZoneName", retentionOutput},
		IgnoreChanges: immutable, Retain: storage.Retain, SecretOutputs: fs.secretTagOutputs("name")}
}

// lifecycle returns the transitions that the inputs give, and of the others those in kept.
func (fs FileSystem) lifecycle(kept facts.Lifecycle) any {
	var policies []map[string]string
	add := func(property, path string, on bool, wanted, otherwise string) {
		switch {
		case on:
			policies = append(policies, map[string]string{property: wanted})
		case otherwise != "" && !fs.Record.Given.Has(path):
			policies = append(policies, map[string]string{property: otherwise})
		}
	}
	after := func(days int64) string {
		if days == 1 {
			return "AFTER_1_DAY"
		}
		return fmt.Sprintf("AFTER_%d_DAYS", days)
	}
	storage := fs.Spec.Storage
	add("transitionToIa", spec.InfrequentAccessAfterDaysPath,
		storage.InfrequentAccessDays > 0, after(storage.InfrequentAccessDays), kept.TransitionToIA)
	add("transitionToArchive", spec.ArchiveAfterDaysPath, storage.ArchiveDays > 0, after(storage.ArchiveDays), kept.TransitionToArchive)
	add("transitionToPrimaryStorageClass", spec.ReturnOnAccessPath,
		storage.ReturnOnAccess, "AFTER_1_ACCESS", kept.TransitionToPrimaryStorageClass)
	value := fs.from(policies, spec.LifecyclePaths...)
	if policies == nil && !value.Unknown {
		return nil
	}
	return value
}

// Standalone is the second stage of an EksEfsFileSystem.
func (fs FileSystem) Standalone() (p Plan) {
	p.Outputs = fs.outputs()
	p.Outputs[spec.AccessPointsOutput] = fs.addNamedPoints(&p)
	fs.addAccess(&p, "")
	return p
}

// keyForFileSystem names a child of one particular file system. When a confirmed edit changes the file system, the former
// one's children are then deleted last, after the pods have moved, and not replaced under them.
func (fs FileSystem) keyForFileSystem(key string) string {
	if fs.Spec.AttachID != "" {
		return fs.Spec.AttachID + "-" + key
	}
	return key
}

// Policy refers to the file system policy, as its child returns it.
func (fs FileSystem) Policy() Value { return outputOf(fs.keyForFileSystem("policy"), "policy") }

// addAccess plans all but the file system itself, and returns what a mount depends on.
func (fs FileSystem) addAccess(p *Plan, path string) (needed []string) {
	rules := fs.addGroup(p)
	targets := fs.addTargets(p, rules)
	status := "DISABLED"
	if fs.Spec.Storage.Backups {
		status = "ENABLED"
	}
	// AWS refuses a second mount target in a zone, which protects the settings of a file system that is in use even
	// if the check for that was denied. The mount targets also show whose those settings are.
	var after []string
	if fs.Spec.Attaches {
		after = targets
	}
	// A file system has one of each, so deleting a replaced one last would erase its successor.
	setting := func(key, token string, inputs object, more ...string) Child {
		inputs["fileSystemId"] = fs.id()
		return Child{Key: fs.keyForFileSystem(key), Type: token, Parent: fs.parent(), Inputs: inputs, After: slices.Concat(after, more),
			Retain: fs.Spec.Storage.Retain, DeleteBeforeReplace: true, Reads: []string{settingOutputs[token]}}
	}
	// The automatic backups end only once the plan that takes their place is running.
	if planned := fs.addBackupPlan(p); !fs.Spec.Adopts || fs.Record.Given.Has(spec.BackupsPath) {
		backups := object{"status": fs.from(status, spec.BackupsPath).knownIf(fs.Record.Given.Known(spec.RetainPath))}
		p.add(setting("backups", BackupsType, object{"backupPolicy": backups}, planned...))
	}
	fs.addReplication(p, after)
	fs.addAlarms(p)
	if needed = slices.Concat(rules, targets); !fs.Spec.KeepsPolicy() {
		policy := setting("policy", PolicyType, object{"policy": fs.policyDocument()})
		policy.Restrictions = fs.Spec.Access.Restrictions()
		needed = append(needed, p.add(policy))
	}

	if fs.Record.Given.IsSecret(spec.DirectoryPath) {
		path = input.Hidden
	}
	delay := fs.Spec.Network.DNSSettle
	if fs.adopting() && slices.Equal(fs.Record.Zones, fs.Record.Adopted.Zones) {
		delay = 0
	}
	settle := fs.settle(targets, delay, "the mount targets' DNS names")
	settle.Parent, settle.After, settle.Inputs[FileSystemInput] = fs.parent(), fs.keptByRefusal(*p, needed), fs.id()
	// The message is logged, so it cannot be secret. The ID is in the open anyway, as that of several resources.
	// Only the last guard waits for the replication, so that a volume is filled and tried while that starts.
	var replication Value
	if fs.settlesLast() {
		replication = fs.replicationEnds()
	}
	message := derive(func(texts []string) any {
		return strings.TrimSpace(texts[1] + " " + fs.deleteMessage(texts[0], path))
	}, fs.id(), replication, fs.backupOwner()).open()
	fs.guardTargets(&settle, message)
	p.add(settle)
	return needed
}

// deleteMessage is what destroy says of a file system that it leaves behind.
func (fs FileSystem) deleteMessage(id, path string) string {
	kept, besides := "data, policy and backups", ""
	if fs.Spec.Storage.BackupPlan.Wanted {
		kept, besides = "data and policy", "The backup plan of "+id+" is deleted, and makes no more backups. "+
			"Its recovery points stay in "+fs.backupVault()+", and are billed until they expire. "
	}
	if !fs.Spec.Storage.Retain {
		if fs.Spec.Storage.Backups {
			besides += "The automatic backups of " + id +
				" stay in the vault aws/efs/automatic-backup-vault, and are billed, for up to 35 days."
		}
		return strings.TrimSpace(besides)
	}
	if fs.Spec.Storage.BackupPlan.Wanted && !fs.Spec.Storage.Backups {
		besides += "Its automatic backups are off, so nothing backs it up until you turn them on. "
	}
	back := "attachFileSystemId: " + id
	if path != "" {
		back += " and path: " + path
	}
	return besides + fmt.Sprintf("File system %s is retained, with its %s. To use it again, set %s. "+
		"If no other stack or cluster uses it, you can delete it with: aws efs delete-file-system --region %s --file-system-id %s",
		id, kept, back, fs.Record.Facts.Region, id)
}

func (fs FileSystem) outputs() object {
	site := fs.site()
	return object{
		"fileSystemId":  fs.id(),
		"fileSystemArn": fs.efsARN("file-system/", fs.id()),
		"dnsName": derive(func(id []string) any {
			return id[0] + "." + site.EFSDomain()
		}, fs.id()).knownIf(site.Region != ""),
		"securityGroupId":        fs.groupID(),
		"clientSecurityGroupIds": fs.from(fs.clientGroupIDs(), spec.GroupsPath).knownIf(fs.clusterKnown()),
		"mountTargetIds":         fs.targetIDs(),
		spec.AddressesPath:       fs.targetAddresses(),
		spec.ReplicaOutput:       fs.replicaID(),
	}
}
