package sandbox

import (
	"context"
	"net"
	"strconv"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
)

// moto is the AWS emulator behind the front.
type moto struct {
	address string
	daemon  *process.Daemon
}

func startMoto(group *process.Group, dir, program string) (moto, error) {
	ports, err := process.FreePorts(1)
	if err != nil {
		return moto{}, err
	}
	port := strconv.Itoa(ports[0])
	env := []string{"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true"}
	daemon, err := group.StartDaemon(dir, env, program, "--host=127.0.0.1", "--port="+port)
	return moto{"127.0.0.1:" + port, daemon}, err
}

func (m moto) await(ctx context.Context) error {
	return m.daemon.Await(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", m.address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}
