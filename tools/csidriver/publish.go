package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

type publishRequest struct {
	VolumeID   string
	Capability capability
	ReadOnly   bool
	Context    map[string]string
}

// published is the driver's refusal, or the mount that it ran.
type published struct {
	Refusal string
	Source  string
	Options []string
}

func publish(ctx context.Context, node csi.NodeServer, host *host, in publishRequest) (published, error) {
	if _, err := node.NodePublishVolume(ctx, &csi.NodePublishVolumeRequest{
		VolumeId:         in.VolumeID,
		TargetPath:       filepath.Join(host.dir, "target"),
		VolumeCapability: in.Capability.toCSI(),
		Readonly:         in.ReadOnly,
		VolumeContext:    in.Context,
	}); err != nil {
		return published{Refusal: refusal(err)}, nil
	}
	args, err := host.lastMount()
	if err != nil {
		return published{}, err
	}
	// mount -t efs [-o OPTIONS] SOURCE TARGET
	switch len(args) {
	case 4:
		return published{Source: args[2]}, nil
	case 6:
		return published{Source: args[4], Options: strings.Split(args[3], ",")}, nil
	}
	return published{}, fmt.Errorf("the driver ran mount with unexpected arguments: %q", args)
}
