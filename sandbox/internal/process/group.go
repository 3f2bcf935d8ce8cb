// Package process runs child processes that cannot outlive their parent, on Linux and macOS.
package process

import (
	"os/exec"
	"sync"
	"syscall"
)

// Group is a process group that is killed on Close, or when this process ends in any way.
type Group struct {
	leader  *Guard
	members sync.WaitGroup
	ports   portClaims
	closed  sync.Once
}

// NewGroup returns an empty group.
func NewGroup() (*Group, error) {
	leader, err := startGuard("kill -s KILL 0")
	if err != nil {
		return nil, err
	}
	return &Group{leader: leader}, nil
}

// Start starts a command in the group. The channel closes once it has exited and cmd.ProcessState is set.
func (g *Group) Start(cmd *exec.Cmd) (<-chan struct{}, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.shell.Process.Pid}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	g.members.Go(func() {
		_ = cmd.Wait() // The caller reads cmd.ProcessState.
		close(exited)
	})
	return exited, nil
}

// Signal sends a signal to the group's members and their descendants.
func (g *Group) Signal(signal syscall.Signal) error {
	return syscall.Kill(-g.leader.shell.Process.Pid, signal)
}

// Close kills the members and their descendants, waits for the members, and gives up their ports.
func (g *Group) Close() {
	g.closed.Do(func() {
		_ = g.leader.pipe.Close()
		_ = g.leader.shell.Wait() // The leader kills itself too.
		g.members.Wait()
		g.ports.release()
	})
}
