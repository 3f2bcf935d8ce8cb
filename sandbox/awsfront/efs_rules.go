package awsfront

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	modeBursting    = "bursting"
	modeProvisioned = "provisioned"
	modeElastic     = "elastic"
	generalPurpose  = "generalPurpose"
	maxIO           = "maxIO"

	maxProvisionedMibps = 3414
	maxTags             = 50
)

var (
	idempotencyToken = regexp.MustCompile(`^[[:ascii:]]{1,64}$`)
	rootPath         = regexp.MustCompile("^(/|(/[^./$#<>;`|&?{}^*\n][^/$#<>;`|&?{}^*\n]*){1,4})$")
	octalMode        = regexp.MustCompile(`^[0-7]{3,4}$`)
	transitions      = []string{
		"AFTER_1_DAY", "AFTER_7_DAYS", "AFTER_14_DAYS", "AFTER_30_DAYS", "AFTER_60_DAYS",
		"AFTER_90_DAYS", "AFTER_180_DAYS", "AFTER_270_DAYS", "AFTER_365_DAYS",
	}
)

// storage holds the settings of a file system that constrain each other.
type storage struct {
	PerformanceMode              string
	ThroughputMode               string
	ProvisionedThroughputInMibps *float64
	AvailabilityZoneName         string
	LifecyclePolicies            []map[string]string
}

func (s storage) validate() error {
	mibps := s.ProvisionedThroughputInMibps
	switch {
	case s.PerformanceMode != generalPurpose && s.PerformanceMode != maxIO:
		return badRequest("Invalid PerformanceMode %q.", s.PerformanceMode)
	case !slices.Contains([]string{modeBursting, modeProvisioned, modeElastic}, s.ThroughputMode):
		return badRequest("Invalid ThroughputMode %q.", s.ThroughputMode)
	case s.PerformanceMode == maxIO && s.ThroughputMode == modeElastic:
		return badRequest("Elastic throughput is not supported with the maxIO performance mode.")
	case s.PerformanceMode == maxIO && s.AvailabilityZoneName != "":
		return badRequest("One Zone file systems do not support the maxIO performance mode.")
	case (s.ThroughputMode == modeProvisioned) != (mibps != nil):
		return badRequest("ProvisionedThroughputInMibps must be set in provisioned mode, and only there.")
	case mibps != nil && (*mibps < 1 || *mibps > maxProvisionedMibps):
		return badRequest("ProvisionedThroughputInMibps must be from 1 to %d.", maxProvisionedMibps)
	}
	return s.validateLifecycle()
}

func (s storage) validateLifecycle() error {
	rank := map[string]int{}
	for _, policy := range s.LifecyclePolicies {
		if len(policy) != 1 {
			return badRequest("Each lifecycle policy must hold exactly one transition.")
		}
		for kind, value := range policy {
			allowed := map[string][]string{
				"TransitionToIA": transitions, "TransitionToArchive": transitions, "TransitionToPrimaryStorageClass": {"AFTER_1_ACCESS"},
			}[kind]
			if rank[kind] != 0 {
				return badRequest("%s is given twice.", kind)
			}
			if rank[kind] = slices.Index(allowed, value) + 1; rank[kind] == 0 {
				return badRequest("Invalid %s %q.", kind, value)
			}
		}
	}
	switch archive := rank["TransitionToArchive"]; {
	case archive == 0:
	case s.ThroughputMode != modeElastic || s.AvailabilityZoneName != "":
		return badRequest("The file system does not support TransitionToArchive: it must be Regional, with elastic throughput.")
	case archive <= rank["TransitionToIA"]:
		return badRequest("TransitionToArchive must come later than TransitionToIA.")
	}
	return nil
}

type tag struct{ Key, Value string }

func validateTags(tags []tag) error {
	keys := map[string]bool{}
	for _, tag := range tags {
		length := len([]rune(tag.Key))
		if length < 1 || length > 128 || len([]rune(tag.Value)) > 256 || strings.HasPrefix(strings.ToLower(tag.Key), "aws:") {
			return badRequest("Invalid tag %q: keys take 1 to 128 characters and no aws: prefix, values at most 256.", tag.Key)
		}
		keys[tag.Key] = true
	}
	if len(keys) > maxTags {
		return badRequest("A resource can have at most %d tags.", maxTags)
	}
	return nil
}

type accessPointInput struct {
	ClientToken, FileSystemID string
	Tags                      []tag
	PosixUser                 struct {
		UID, GID      int64
		SecondaryGids []int64
	}
	RootDirectory struct {
		Path         *string
		CreationInfo *struct {
			OwnerUID, OwnerGID int64
			Permissions        string
		}
	}
}

func (in accessPointInput) validate() error {
	ids := append([]int64{in.PosixUser.UID, in.PosixUser.GID}, in.PosixUser.SecondaryGids...)
	path, creation := in.RootDirectory.Path, in.RootDirectory.CreationInfo
	if creation != nil {
		ids = append(ids, creation.OwnerUID, creation.OwnerGID)
	}
	switch {
	case !idempotencyToken.MatchString(in.ClientToken):
		return badRequest("ClientToken must be 1 to 64 ASCII characters.")
	case path != nil && (len([]rune(*path)) > 100 || !rootPath.MatchString(*path)):
		return badRequest("Invalid RootDirectory.Path %q: at most 100 characters and 4 levels, matching %s", *path, rootPath)
	case creation != nil && !octalMode.MatchString(creation.Permissions):
		return badRequest("Invalid CreationInfo.Permissions %q: give 3 or 4 octal digits.", creation.Permissions)
	case len(in.PosixUser.SecondaryGids) > 16:
		return badRequest("PosixUser.SecondaryGids takes at most 16 IDs.")
	case slices.Min(ids) < 0 || slices.Max(ids) > math.MaxUint32:
		return badRequest("POSIX IDs must be from 0 to %d.", uint32(math.MaxUint32))
	}
	return validateTags(in.Tags)
}
