package process

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnotherServersAnswerIsNotReadiness(t *testing.T) {
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	daemon, err := newGroup(t).StartDaemon(t.TempDir(), nil, "/bin/sh", "-c", "echo the port is taken; exit 1")
	require.NoError(t, err)
	require.ErrorContains(t, daemon.AwaitURL(t.Context(), stranger.URL), "sh did not become ready: exit status 1\nthe port is taken")
}
