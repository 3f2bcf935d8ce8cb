package sandbox

import (
	"context"
	"os/exec"
	"strings"
)

// Command prepares a program to run in the sandbox. The sandbox's pulumi, kubectl and aws come before those on PATH.
func (s *Sandbox) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if own, err := exec.LookPath(s.path("bin", program)); err == nil && !strings.Contains(program, "/") {
		program = own
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = s.Env()
	return cmd
}

// Getenv returns the value of a variable of Env, or "" if it is unset.
func (s *Sandbox) Getenv(name string) string {
	for _, entry := range s.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
