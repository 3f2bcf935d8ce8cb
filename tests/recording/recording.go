// Package recording saves a deployed stack to a file, and brings it back in another sandbox without the plugin that
// deployed it: its state, its AWS resources and its Kubernetes objects.
package recording

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// Recording is a deployed stack. Its secrets are in plain text, as they hold only a sandbox's values.
type Recording struct {
	Stack string `json:"stack"`
	// Fixtures are the values that the stack's program needs, such as the IDs of what was made by hand.
	Fixtures map[string]string `json:"fixtures"`
	// Hashed has the text behind each of the state's hashes that differs between sandboxes.
	Hashed map[string]string `json:"hashed"`
	// PendingDeletions names the resources that the recorded plugin's own next update would have deleted.
	PendingDeletions []string                     `json:"pendingDeletions"`
	Writes           []awsWrite                   `json:"awsWrites"`
	Objects          []*unstructured.Unstructured `json:"kubernetesObjects"`
	State            []apitype.ResourceV3         `json:"state"`
}

func toJSON(t testing.TB, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

// oneToALine keeps a file short, and its diffs readable.
func oneToALine[T any](t testing.TB, items []T) string {
	t.Helper()
	var lines []string
	for _, item := range items {
		lines = append(lines, toJSON(t, item))
	}
	return "[\n" + strings.Join(lines, ",\n") + "\n]"
}

func (r Recording) save(t testing.TB, world *harness.World, file string) {
	t.Helper()
	const layout = `{
"stack": %q,
"fixtures": %s,
"hashed": %s,
"pendingDeletions": %s,
"awsWrites": %s,
"kubernetesObjects": %s,
"state": %s
}
`
	text := fmt.Sprintf(layout, r.Stack, toJSON(t, r.Fixtures), toJSON(t, r.Hashed), toJSON(t, r.PendingDeletions),
		oneToALine(t, r.Writes), oneToALine(t, r.Objects), oneToALine(t, r.State))
	for placeholder, value := range localValues(t, world) {
		text = strings.ReplaceAll(text, value, placeholder)
	}
	for _, local := range []string{harness.Root(), os.TempDir() + "/", "127.0.0.1"} {
		require.False(t, strings.Contains(text, local), "the recording holds %s, which needs a placeholder", local)
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o750))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
}

func load(t testing.TB, world *harness.World, file string) (r Recording) {
	t.Helper()
	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(substitute(string(saved), localValues(t, world))), &r))
	hashes := map[string]string{}
	for recorded, text := range r.Hashed {
		hashes[recorded] = digest(text)
	}
	return substituted(t, r, hashes)
}

func substitute(text string, replacements map[string]string) string {
	for old, replacement := range replacements {
		text = strings.ReplaceAll(text, old, replacement)
	}
	return text
}

// substituted returns a copy of the value with the replacements made anywhere in its JSON.
func substituted[T any](t testing.TB, value T, replacements map[string]string) (changed T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(substitute(toJSON(t, value), replacements)), &changed))
	return changed
}
