package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The names of the two components that are not volumes.
const (
	sharedName = "shared"
	className  = "class"
)

func isVolume(name string) bool { return name != sharedName && name != className }

// Settings describe a component. Most are its inputs, with a key of the Site for a name or an ID. An empty one is
// left out. A file system may also be id:NAME, the literal ID that a component last gave, or output:NAME.
//
// Four are not inputs. With idle, a volume has no workload. With after, the component depends on a ConfigMap that
// holds the value. With viaProvider, it gets a Kubernetes provider in place of a kubeconfig. trigger is its replacementTrigger.
type Settings map[string]string

func isSetting(name string) bool {
	return slices.Contains([]string{
		"clusterName", "namespace", "claimName", "path", "uid", "readOnly", "mountOptions", "basePath",
		"fileSystemId", "attachFileSystemId", "accessPointId", "subnetIds", "deletionPolicy", "provisionedMibps", "backups",
		"volumeName", "storageClassName", "securityGroupIds", "namePrefix", "adopt", "renderOnly", "retainDays", "alarms",
		"replica", "ipAddressType", "mountTargetIps", "tag",
		"readyTimeoutSeconds", "idle", "after", "viaProvider", "trigger",
	}, name)
}

func (s Settings) cluster() string   { return cmp.Or(s["clusterName"], MainCluster) }
func (s Settings) namespace() string { return cmp.Or(s["namespace"], "default") }
func (s Settings) path() string      { return cmp.Or(s["path"], "/data") }
func (s Settings) uid() string       { return cmp.Or(s["uid"], "1000") }

// managesFileSystem reports whether the component makes the mount targets, the policy and the backups.
func (s Settings) managesFileSystem() bool { return s["fileSystemId"] == "" }

// rendered is set for a volume that gives manifests, which nothing here applies.
func (s Settings) rendered() bool { return s["renderOnly"] != "" }

// Program holds the settings of each component.
type Program map[string]Settings

func (p Program) clone() Program {
	cloned := Program{}
	for name, settings := range p {
		cloned[name] = maps.Clone(settings)
	}
	return cloned
}

// names puts the file system first, as others take its output.
func (p Program) names() []string {
	names := slices.Sorted(maps.Keys(p))
	if i := slices.Index(names, sharedName); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	return names
}

// apply ignores an edit that makes no sense here, so that any word can be dropped from a sequence.
// fileSystemOf returns the ID that a component last gave, or "".
func (p Program) apply(edit Edit, site Site, fileSystemOf func(component string) string) {
	settings := p[edit.Component]
	switch {
	case edit.Remove:
		p.remove(edit.Component, cmp.Or(fileSystemOf(edit.Component), site.FileSystems["existing"]))
	case edit.Setting == "" && settings == nil:
		p[edit.Component] = Settings{}
		if edit.Component == className {
			p[className]["fileSystemId"] = site.FileSystems["existing"]
		}
	case edit.Setting == "" || settings == nil:
	case edit.Setting == "fileSystemId" || edit.Setting == "attachFileSystemId":
		source := site.FileSystems[edit.Value]
		if kind, name, _ := strings.Cut(edit.Value, ":"); kind == "id" {
			source = fileSystemOf(name)
		} else if kind == "output" && p[name] != nil {
			source = edit.Value
		}
		if source != "" || edit.Value == "" {
			settings["fileSystemId"], settings["attachFileSystemId"], settings["accessPointId"] = "", "", ""
			settings[edit.Setting] = source
		}
	case edit.Setting == "accessPointId":
		settings["fileSystemId"], settings["attachFileSystemId"] = site.FileSystems["existing"], ""
		settings["accessPointId"] = site.AccessPointID
	default:
		settings[edit.Setting] = edit.Value
	}
}

// remove gives those who took the component's output the literal ID.
func (p Program) remove(name, fileSystemID string) {
	delete(p, name)
	for _, settings := range p {
		if settings["fileSystemId"] == "output:"+name {
			settings["fileSystemId"] = fileSystemID
		}
	}
}
