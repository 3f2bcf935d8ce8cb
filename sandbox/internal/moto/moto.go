// Package moto runs the AWS emulator that stands behind the front.
package moto

import (
	"context"
	"strconv"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
)

// Server is a moto process.
type Server struct {
	URL    string
	daemon *process.Daemon
}

// Start starts the program in the group, with its log in the folder, and does not wait for it.
func Start(group *process.Group, dir, program string) (*Server, error) {
	reserved, err := group.ReservePort()
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(reserved)
	env := []string{"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true"}
	daemon, err := group.StartDaemon(dir, env, program, "--host=127.0.0.1", "--port="+port)
	if err != nil {
		return nil, err
	}
	return &Server{"http://127.0.0.1:" + port, daemon}, nil
}

// Await returns once moto answers.
func (s *Server) Await(ctx context.Context) error {
	return s.daemon.AwaitURL(ctx, s.URL+"/moto-api/")
}
