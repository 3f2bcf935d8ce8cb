// Command tenants gives each tenant a stack with a namespace and a volume, on one shared file system.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

const (
	project       = "tenants"
	platformStack = "platform"
	tenantPrefix  = "tenant-"
)

var (
	clusterName = flag.String("cluster", "", "name of the EKS cluster")
	chart       = flag.String("chart", "aws-efs-csi-driver", "the driver's Helm chart")
	dnsSettle   = flag.Int("dns-settle-seconds", 90, "how long new mount targets take to resolve")
)

func main() {
	flag.Parse()
	if err := run(context.Background(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) > 1 && args[0] == "add" && *clusterName != "":
		return add(ctx, args[1:])
	case len(args) == 2 && args[0] == "remove":
		return destroy(ctx, tenantPrefix+args[1])
	case len(args) == 1 && args[0] == "remove-platform":
		return destroy(ctx, platformStack)
	}
	return errors.New("expected `-cluster NAME add TENANT...`, `remove TENANT` or `remove-platform`")
}

func add(ctx context.Context, names []string) error {
	outputs, err := up(ctx, platformStack, platform)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := up(ctx, tenantPrefix+name, tenant(name, outputs["fileSystemId"].Value.(string))); err != nil {
			return err
		}
	}
	return nil
}

func up(ctx context.Context, name string, program pulumi.RunFunc) (auto.OutputMap, error) {
	stack, err := auto.UpsertStackInlineSource(ctx, name, project, program)
	if err != nil {
		return nil, err
	}
	result, err := stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	return result.Outputs, err
}

func destroy(ctx context.Context, name string) error {
	stack, err := auto.SelectStackInlineSource(ctx, name, project, nil)
	if err != nil {
		return err
	}
	_, err = stack.Destroy(ctx, optdestroy.ProgressStreams(os.Stdout), optdestroy.Remove())
	return err
}
