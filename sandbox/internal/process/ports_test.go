package process

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func newGroup(t *testing.T) *Group {
	t.Helper()
	group, err := NewGroup()
	require.NoError(t, err)
	t.Cleanup(group.Close)
	return group
}

func reserve(t *testing.T, group *Group) int {
	t.Helper()
	port, err := group.ReservePort()
	require.NoError(t, err)
	return port
}

func listen(t *testing.T, port int) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	require.NoError(t, err)
	return listener
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func TestNoOtherListenerIsGivenAReservedPort(t *testing.T) {
	group, reserved := newGroup(t), map[int]bool{}
	for range 50 {
		reserved[reserve(t, group)] = true
	}
	require.Len(t, reserved, 50)
	for range 5000 {
		other := listen(t, 0)
		require.NoError(t, other.Close())
		require.False(t, reserved[portOf(other)], "another listener was given port %d", portOf(other))
	}
}

func TestAPortStaysReservedWhileItsServerIsDown(t *testing.T) {
	owner, other := newGroup(t), newGroup(t)
	port := reserve(t, owner)
	require.ErrorContains(t, other.ports.claim(port), "address already in use")
	require.NoError(t, listen(t, port).Close())
	require.ErrorContains(t, other.ports.claim(port), "address already in use")

	owner.Close()
	require.NoError(t, other.ports.claim(port))
}

func TestAPortInUseIsPassedOver(t *testing.T) {
	earlier, group := newGroup(t), newGroup(t)
	busy, free := reserve(t, earlier), reserve(t, earlier)
	defer listen(t, busy).Close()
	earlier.Close()

	port, err := group.ports.claimFirst([]int{busy, free})
	require.NoError(t, err)
	require.Equal(t, free, port)
	_, err = group.ports.claimFirst([]int{busy, free})
	require.ErrorContains(t, err, "none of 2 loopback ports is free")
}
