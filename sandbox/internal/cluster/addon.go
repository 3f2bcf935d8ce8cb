package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

//go:embed addon.yaml
var addonText string

var addonManifest = template.Must(template.New("addon").Parse(addonText))

// addon is what the manifest reads of the add-on's configuration values, and its role.
type addon struct {
	Controller struct {
		ReplicaCount             int
		ContainerSecurityContext struct{ Privileged bool }
	}
	RoleARN string `json:"-"`
}

// ApplyAddon creates or updates the objects of the EKS add-on aws-efs-csi-driver.
func (c *Cluster) ApplyAddon(ctx context.Context, configurationValues, roleARN string) error {
	values := addon{RoleARN: roleARN}
	values.Controller.ReplicaCount = 2
	values.Controller.ContainerSecurityContext.Privileged = true
	if err := yaml.Unmarshal([]byte(configurationValues), &values); err != nil {
		return fmt.Errorf("reading the add-on's configuration values: %w", err)
	}
	return c.kubectl(ctx, values, "apply", "--server-side", "--force-conflicts", "--field-manager=eks", "--validate=false")
}

// DeleteAddon removes the add-on's objects. As on EKS, that includes the CSIDriver.
func (c *Cluster) DeleteAddon(ctx context.Context) error {
	return c.kubectl(ctx, addon{}, "delete", "--ignore-not-found", "--wait=false")
}

func (c *Cluster) kubectl(ctx context.Context, values addon, args ...string) error {
	var manifest strings.Builder
	if err := addonManifest.Execute(&manifest, values); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, c.config.Tools["kubectl"], append(args, "--kubeconfig=admin.conf", "--filename=-")...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.config.Dir, []string{"HOME=" + c.config.Dir}, strings.NewReader(manifest.String())
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s of the add-on: %w\n%s", args[0], err, output)
	}
	return nil
}
