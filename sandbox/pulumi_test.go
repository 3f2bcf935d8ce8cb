package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
)

func TestProgramByHand(t *testing.T) {
	for _, major := range []string{"6", "7"} {
		t.Run("pulumi-aws v"+major, func(t *testing.T) {
			b := start(t, sandbox.Options{AWSProvider: major})
			require.NoError(t, os.CopyFS(b.work, os.DirFS("testdata/by_hand")))
			quietly := func(script string) string {
				output := b.run(t, script)
				assert.NotContains(t, strings.ToLower(output), "warning")
				return output
			}

			quietly(`pulumi stack init test; pulumi config set chart "$SANDBOX_CHART"; pulumi up --yes`)
			assert.Equal(t, "2049", quietly("pulumi stack output nfsPort"))
			assert.Equal(t, "Running", quietly("kubectl get pods -o 'jsonpath={.items[*].status.phase}'"))
			state := quietly("pulumi stack export")
			assert.Contains(t, state, `"team": "storage"`)
			assert.NotContains(t, state, "not-for-the-state-file")
			quietly("pulumi preview --expect-no-changes")
			quietly("pulumi refresh --yes --expect-no-changes")

			imported := quietly(`pulumi import --preview-only --diff aws:efs/fileSystem:FileSystem again "$(pulumi stack output fileSystemId)"`)
			assert.Regexp(t, `encrypted\s*: true`, imported)

			quietly("pulumi destroy --yes")
			assert.Equal(t, "csidriver.storage.k8s.io/efs.csi.aws.com", quietly("kubectl get csidrivers,pv,pvc,pods -A -o name"))
		})
	}
}

func TestAdapterServesLookupsAndProviders(t *testing.T) {
	for major, assumeRole := range map[string]string{"6": "assumeRole", "7": "assumeRoles[0]"} {
		t.Run("pulumi-aws v"+major, func(t *testing.T) {
			b := start(t, sandbox.Options{AWSProvider: major})
			require.NoError(t, os.CopyFS(b.work, os.DirFS("testdata/lookups")))
			output := b.run(t, `
				pulumi stack init test
				pulumi config set --path 'aws:`+assumeRole+`.roleArn' arn:aws:iam::123456789012:role/deployer
				pulumi up --yes
				pulumi preview --expect-no-changes`)
			assert.NotContains(t, output, "warning")
			assert.Equal(t, "Europe (Ireland)", b.run(t, "pulumi stack output otherRegion"))
			assert.Equal(t, "Managed by Pulumi", b.run(t, "pulumi stack output description"))
			assert.Contains(t, b.run(t, "pulumi stack output audience"), "sts.amazonaws.com")
			assert.Contains(t, b.run(t, "pulumi stack output caller"), "assumed-role/deployer")
			assert.Contains(t, b.run(t, `cat "$KUBECONFIG"`), "certificate-authority-data: "+b.run(t, "pulumi stack output certificate")+"\n")
		})
	}
}

// These components are the only part of the Kubernetes provider that calls the stand-in for its SDK.
func TestKubernetesComponents(t *testing.T) {
	b := start(t, sandbox.Options{Compute: sandbox.None})
	require.NoError(t, os.CopyFS(b.work, os.DirFS("testdata/components")))
	b.run(t, "pulumi stack init test; pulumi up --yes --skip-preview; kubectl get serviceaccount/reader role/reader")
	assert.Equal(t, "rewritten", b.run(t, "kubectl get configmap from-chart -o 'jsonpath={.data.state}'"))
	assert.Equal(t, "generated", b.run(t, "kubectl get configmap from-overlay -o 'jsonpath={.data.state}'"))
	state := b.run(t, "pulumi stack export")
	assert.Contains(t, state, `"type": "kubernetes:core/v1:ServiceAccount"`)
	assert.Contains(t, state, `"type": "kubernetes:rbac.authorization.k8s.io/v1:Role"`)

	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		assert.Equal(t, "reader:word", user+":"+password)
		w.WriteHeader(http.StatusTeapot)
	}))
	defer repository.Close()
	b.fails(t, "pulumi preview --config chart=note --config repository="+repository.URL, "418")
}
