package process

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// These lie below the ephemeral ports of Linux and macOS, which the kernel may give to any socket that asks for port 0.
const (
	firstPort = 20000
	portCount = 10000
)

// ReservePort returns a free loopback port for a member to listen on. It stays the group's until Close, also while the
// member starts or restarts.
func (g *Group) ReservePort() (int, error) {
	candidates := rand.Perm(portCount)
	for i := range candidates {
		candidates[i] += firstPort
	}
	return g.ports.claimFirst(candidates)
}

// portClaims marks a TCP port as taken by binding the UDP port of the same number. Groups in every process see the mark,
// it leaves the TCP port to the server, and the kernel removes it however this process ends.
type portClaims struct {
	mutex sync.Mutex
	marks []io.Closer
}

func (p *portClaims) claimFirst(candidates []int) (port int, err error) {
	for _, port = range candidates {
		if err = p.claim(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("none of %d loopback ports is free: %w", len(candidates), err)
}

func (p *portClaims) claim(port int) error {
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	mark, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	trial, err := net.Listen("tcp", address)
	if err != nil {
		_ = mark.Close()
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.marks = append(p.marks, mark)
	return trial.Close()
}

func (p *portClaims) release() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, mark := range p.marks {
		_ = mark.Close()
	}
	p.marks = nil
}
