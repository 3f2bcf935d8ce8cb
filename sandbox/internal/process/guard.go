package process

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// Guard is a shell that acts when a pipe from this process closes, which it does even after SIGKILL.
type Guard struct {
	shell *exec.Cmd
	pipe  io.Closer
}

func startGuard(script string, args ...string) (*Guard, error) {
	// The shell prints a line once it ignores signals, so that none sent to its group can end it early.
	script = `trap '' HUP INT QUIT TERM; echo; read -r _; ` + script
	shell := exec.Command("/bin/sh", append([]string{"-c", script, "sandbox-guard"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	armed, err := shell.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, fmt.Errorf("starting a process guard: %w", err)
	}
	if _, err := armed.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("starting a process guard: %w", err)
	}
	return &Guard{shell, pipe}, nil
}

// GuardProcess kills a process if this one ends before Dismiss.
func GuardProcess(pid int) (*Guard, error) {
	return startGuard(`kill -s KILL "$1"`, strconv.Itoa(pid))
}

// GuardFolder removes a folder if this process ends before Dismiss. It first lets the folder's writers die.
func GuardFolder(path string) (*Guard, error) {
	return startGuard(`sleep 1; rm -rf -- "$1"`, path)
}

// Dismiss ends the guard without its action.
func (g *Guard) Dismiss() {
	_ = g.shell.Process.Kill()
	_ = g.shell.Wait() // Reports the kill.
}
