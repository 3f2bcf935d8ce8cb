package awsadapter

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
)

// startBridge starts the Terraform provider and the bridge side by side, and introduces them.
func startBridge(ctx context.Context, config Config, group *process.Group, engine string) (pulumirpc.ResourceProviderClient, error) {
	// TMPDIR is the sandbox's, and goes when it does.
	dir, err := os.MkdirTemp("", "aws")
	if err != nil {
		return nil, err
	}
	// The bridge takes the provider's name from this exact file name.
	launcher := filepath.Join(dir, "terraform-provider-aws")
	if err := startRelay(ctx, config, group, launcher); err != nil {
		return nil, err
	}

	cmd := exec.Command(config.Bridge, engine)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOGC=400"), os.Stderr
	port, err := startPlugin(group, cmd)
	if err != nil {
		return nil, err
	}
	connection, err := dial("127.0.0.1:" + port)
	if err != nil {
		return nil, err
	}
	bridge := pulumirpc.NewResourceProviderClient(connection)
	_, err = bridge.Parameterize(ctx, &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{Args: []string{launcher}}},
	})
	return bridge, err
}

// startPlugin returns the first line of a plugin's output, which says where it listens.
func startPlugin(group *process.Group, cmd *exec.Cmd) (string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	cmd.Stdout = writer
	_, err = group.Start(cmd)
	if err := errors.Join(err, writer.Close()); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("%s ended before it was ready: %w", cmd.Path, err)
	}
	go io.Copy(io.Discard, reader) //nolint:errcheck // Only keeps the pipe from filling.
	return strings.TrimSpace(line), nil
}
