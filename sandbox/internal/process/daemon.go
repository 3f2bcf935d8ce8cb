package process

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
	logTailLines = 15
)

// Daemon is a server that writes its output to a log file.
type Daemon struct {
	cmd    *exec.Cmd
	log    string
	exited <-chan struct{}
}

// StartDaemon starts a server in the group, with its log in the given folder.
func (g *Group) StartDaemon(folder string, env []string, program string, args ...string) (*Daemon, error) {
	path := filepath.Join(folder, filepath.Base(program)+".log")
	log, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, log, log
	cmd.Env = append([]string{"HOME=" + folder}, env...)
	exited, err := g.Start(cmd)
	if err != nil {
		return nil, err
	}
	return &Daemon{cmd, path, exited}, nil
}

// Await retries a check until it passes. It fails, with the end of the log, if the server exits or takes too long.
func (d *Daemon) Await(ctx context.Context, check func(context.Context) error) error {
	deadline, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(deadline)
		if err == nil {
			return nil
		}
		select {
		case <-d.exited:
			return d.failure(errors.New(d.cmd.ProcessState.String()))
		case <-deadline.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return d.failure(err)
		case <-time.After(pollInterval):
		}
	}
}

// AwaitURL is Await for a server that is ready once a GET of the URL succeeds.
func (d *Daemon) AwaitURL(ctx context.Context, url string) error {
	return d.Await(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, response.Status)
		}
		return nil
	})
}

// Kill ends the server and waits for it.
func (d *Daemon) Kill() {
	_ = d.cmd.Process.Kill() // Fails only if it has exited.
	<-d.exited
}

func (d *Daemon) failure(cause error) error {
	log, err := os.ReadFile(d.log)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
	return errors.Join(fmt.Errorf("%s did not become ready: %w\n%s", filepath.Base(d.cmd.Path), cause, tail), err)
}
