package guard

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/policy"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Pulumi compares a child with its state, and not with AWS. So it misses a setting that was edited by hand, or changed
// by a call whose answer was lost.

var roleARN, accessPointARN = regexp.MustCompile(`arn:[\w-]+:iam::\d+:role/[^"]+`), regexp.MustCompile(`arn:[^"]+:access-point/[^"]+`)

// PolicyInPlace compares what two policies allow, as EFS returns a policy in other words than it was given. It tries
// the roles and access points that the deployed one names, and accessPoint, which stands for the component's mounts.
func PolicyInPlace(name string, deployed, live []policy.Statement, fileSystemARN, accessPoint string) finding.List {
	if len(live) == 0 {
		return Drifted(name, "the file system has no policy, and so admits every client that reaches it, as root too")
	}
	document, differs := policy.Document(deployed...), false
	for _, role := range append(roleARN.FindAllString(document, -1), "") {
		for _, point := range slices.Concat(accessPointARN.FindAllString(document, -1), []string{accessPoint, ""}) {
			for _, action := range []string{policy.Mount, policy.Write, policy.Root} {
				for _, tls := range []bool{true, false} {
					client := policy.Client{RoleARN: role, FileSystemARN: fileSystemARN, AccessPointARN: point, TLS: tls}
					was, is := policy.Allows(deployed, client, action), policy.Allows(live, client, action)
					if was && !is && point != "" {
						return Drifted(name, "the file system's policy was changed outside Pulumi, and now denies "+action)
					}
					differs = differs || was != is
				}
			}
		}
	}
	if differs {
		return Drifted(name,
			"the file system's policy was changed outside Pulumi, and admits other clients than the inputs do").AsWarnings()
	}
	return nil
}

// ThroughputInPlace only warns, as EFS may not let the throughput go back for a day.
func ThroughputInPlace(name, mode string, mibps int64, live facts.FileSystem) finding.List {
	has := live.Modes.Throughput
	if has == mode && (mode != spec.Provisioned || live.ProvisionedMibps == float64(mibps)) {
		return nil
	}
	if has == spec.Provisioned {
		has = fmt.Sprintf("%s at %g MiB/s", has, live.ProvisionedMibps)
	}
	return Drifted(name, "the file system's throughput is "+has+", which is not what the inputs say").AsWarnings()
}

// BackupsInPlace compares whether the automatic backups are on.
func BackupsInPlace(name string, deployed, live bool) finding.List {
	if deployed == live {
		return nil
	}
	return Drifted(name,
		"the file system's automatic backups were turned "+map[bool]string{true: "on", false: "off"}[live]+" outside Pulumi")
}
