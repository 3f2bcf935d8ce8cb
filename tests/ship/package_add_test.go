package ship

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves one test, on loopback.
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/internal/version"
)

func skipWithoutGoHost(t *testing.T) {
	if _, err := exec.LookPath("pulumi-language-go"); err != nil {
		t.Skip("`pulumi package add` needs pulumi-language-go: put an official Pulumi release on PATH")
	}
}

func (u user) addClone(t *testing.T) {
	skipWithoutGoHost(t)
	u.addAndDeploy(t, clone(t))
}

// addGitURL serves the last commit over HTTPS, the only way in which Pulumi clones a package.
func (u user) addGitURL(t *testing.T) {
	skipWithoutGoHost(t)
	root := t.TempDir()
	run(t, root, "git", "clone", "--quiet", "--bare", repository(t, "."), "team/pulumi-eksefs.git")
	run(t, filepath.Join(root, "team/pulumi-eksefs.git"), "git", "tag", "--no-sign", "v"+version.Version)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	server := httptest.NewTLSServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	t.Cleanup(server.Close)
	authority := filepath.Join(root, "authority.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))

	// Pulumi crashes on the server's own URL. The server's certificate has this name, and the proxy leads only to the server.
	u.addAndDeploy(t, "https://example.com/team/pulumi-eksefs.git@v"+version.Version, "SSL_CERT_FILE="+authority,
		"HTTPS_PROXY="+tunnelTo(t, server.Listener.Addr().String()), "NO_PROXY=", "no_proxy=", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false")
}

// tunnelTo returns the URL of a proxy that connects every client to this address.
func tunnelTo(t *testing.T, address string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if !assert.NoError(t, err) {
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		// The answer follows the hijack, or the HTTP server could buffer the first byte of the client's handshake.
		_, err = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		assert.NoError(t, err)
		// Whichever side closes first ends the tunnel, or the other would wait on a dead connection.
		ended := make(chan error, 2)
		relay := func(to, from net.Conn) { _, err := io.Copy(to, from); ended <- err }
		go relay(client, server)
		go relay(server, client)
		<-ended
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// addAndDeploy has Pulumi build the plugin from its source.
func (u user) addAndDeploy(t *testing.T, source string, env ...string) {
	dir := example(t, "quickstart-yaml")
	u.removePlugin(t)
	u.atEnd(t, u.Dir(), "pulumi", "plugin", "install", "resource", "eksefs", version.Version, "--file", built(t, "dist", pluginArchive))
	withEnv := func(args ...string) string {
		command := u.Command(t.Context(), "pulumi", args...)
		command.Env = append(command.Env, env...)
		return succeed(t, dir, command)
	}
	withEnv("package", "add", source)
	assert.Contains(t, read(t, filepath.Join(dir, "Pulumi.yaml")), "packages:")
	u.newStack(t, dir)
	assert.Contains(t, withEnv("preview"), volumeToken)
	assert.NotRegexp(t, `warning:|error:`, withEnv("up", "--yes", "--skip-preview"))
	u.requireWorking(t, "", 0)
	withEnv("preview", "--expect-no-changes")
}

// repository returns one that holds this part of the last commit. It has no history, as git is slow to serve a shallow clone.
func repository(t *testing.T, part string) string {
	dir := clone(t)
	require.NoError(t, os.RemoveAll(filepath.Join(dir, ".git")))
	run(t, dir, "git", "init", "--quiet")
	run(t, dir, "git", "add", part)
	run(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false", "commit", "--quiet", "--message=Source")
	return dir
}
