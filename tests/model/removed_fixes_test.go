package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/model"
)

// cut takes a fix out of the plugin, by replacing text that occurs once in a file.
type cut struct{ file, text, with string }

var (
	everyAttemptCounts = cut{"internal/past/attempts.go", `return e.MayHave(a, func(v facts.Volume) bool { return v.ClaimUID != "" })`, "return true"}
	settingsGoLast     = cut{"internal/plan/file_system.go", "Storage.Retain, DeleteBeforeReplace: true", "Storage.Retain"}
	claimIsNotImported = cut{"internal/plan/pair.go", "Import: claimID,", "Import: claimID[:0],"}
)

// removedFixes name a script, the cuts that bring its fault back, and the invariant that must then break.
var removedFixes = []struct {
	script, invariant string
	cuts              []cut
}{
	{"a failed change of deletionPolicy does not hide a deletion", "file-system-kept", []cut{
		{"internal/guard/confirm.go", "!e.Before.RetentionApplied()", "false"}}},
	{"a revert after a failed new claim changes nothing", "revert-is-free", []cut{everyAttemptCounts}},
	{"a refused first update is corrected without a token", "no-token-without-claim", []cut{everyAttemptCounts}},
	{"a deleted file system is not recreated in silence", "same-files", []cut{
		{"internal/past/advance.go", "\t\te.noteLosses()", ""}, {"internal/plan/file_system.go", "Import: fs.Live.FileSystem.Value, ", ""},
		{"provider/internal/survey/children.go", "delivered && seen.LastAccessPoint.State == facts.Unread", "false"}}},
	{"a deleted access point does not cost the claim in use", "claim-in-use-kept", []cut{
		{"internal/guard/layout.go", "keepsClaim(e), ", ""}, {"internal/guard/names.go", "found.Add(claimNameFixed(false))", ""}}},
	{"a file system is not handed over while its mount targets go", "mountable", []cut{
		{"internal/guard/deletion_file_system.go", "q.Program.user(key); user != nil", "q.Program.user(key); false"}}},
	{"a rename without an alias keeps the former file system", "rename-keeps-files", []cut{
		{"internal/guard/deletion_file_system.go", "q.renamed()", ""}}},
	{"a pod outside the stack keeps its claim", "outsiders-keep-what-they-use", []cut{
		{"internal/guard/deletion_cluster.go", "func(facts.Pod) bool { return true }", "func(facts.Pod) bool { return false }"}}},
	{"a hand-made volume keeps its access point and its file system", "outsiders-keep-what-they-use", []cut{
		{"provider/internal/kube/usage.go", `volume.FileSystemID != ""`, "false"}}},
	{"a file system outlasts another stack's volume on it", "second-stack-keeps-its-mounts", []cut{
		{"internal/guard/deletion_file_system.go", "q.usedByOthers(points, onIt)", "_ = onIt"}}},
	{"another stack cannot adopt a volume's file system", "first-stack-untouched", []cut{
		{"internal/guard/one_owner.go", `owner.ID == "" || owner.ID == self.ID`, "true"}}},
	{"a move without an alias is refused until it is undone", "rename-is-announced", []cut{
		{"internal/guard/deletion_rename.go", "range unmet {", "range unmet[:0] {"}}},
	{"nor does the lost state of a file system", "same-files", []cut{
		{"internal/guard/lost_state.go", "range namesakes {", "range namesakes[:0] {"}}},
	{"a mount target that is deleted from the state comes back", "surgery-is-explained", []cut{
		{"provider/internal/engine/take_back.go", "!slices.Contains(c.existing, id)", "!slices.Contains(c.existing[:0], id)"}}},
	{"nothing is taken back on top of a child that is not targeted", "no-crash", []cut{
		{"provider/internal/engine/options.go", "(isSibling || !other.Optional)", "isSibling"}}},
	{"an outage does not end the wait for the driver", "mountable", []cut{
		{"internal/preflight/preflight.go", "finding.List {\n\tif fact.State == facts.Failed {", "finding.List {\n\tif false {"}}},
	{"an outage does not skip the check of a claim's name", "foreign-untouched", []cut{
		{"internal/preflight/cluster.go", "return guard.Unreadable(path, holder)", "return guard.Unreadable(path, holder)[:0]"}}},
	{"a denied cluster is not taken for the former one", "mountable", []cut{
		{"internal/guard/edit.go", "seen.Cluster.Unreadable() && !sameCluster", "false && sameCluster"}}},
	{"a claim in use is not replaced", "claim-in-use-kept", []cut{claimIsNotImported}},
	{"a replaced policy ends whole", "mountable", []cut{settingsGoLast}},
	{"replaced backups end whole", "mountable", []cut{settingsGoLast}},
	{"a new volume may be left out of the targets", "no-crash", []cut{
		{"provider/internal/engine/memo.go", "return past.History{}, ErrUntargeted", ""}}},
	{"a saved plan without changes applies", "plan-applies", []cut{
		{"provider/internal/engine/options.go", `imported != ""`, `imported != "" && !c.Preview`}}},
	{"a saved plan that adopts a claim applies", "plan-applies", []cut{
		{"provider/internal/component/claim.go", "return true, s.announce", "return false, s.announce"}}},
	{"an edit of a class's basePath previews", "preview-explains", []cut{
		{"internal/plan/storage_class.go", ".knownIf(!c.Preview || !replaces)", ""}}},
	{"a component renamed in the state keeps its children", "healthy-stack-updates", []cut{
		{"provider/internal/engine/aliases.go", "range c.formerNames(child) {", "range c.formerNames(child)[:0] {"},
		{"internal/guard/edit.go", "!e.HasRecord() && e.Before.IsDeployed()", "false"}}},
	{"a targeted update does not finish a rename that leaves children under the former name", "claim-in-use-kept", []cut{
		{"provider/internal/engine/receipt.go", "c.checkRenamed(c.children...)", "c.checkRenamed()"}}},
	{"manifests are not handed out before an update has finished", "same-files", []cut{
		{"provider/internal/component/scope.go", "if s.NeedsReceiptToShowUse() {", "if false {"}}},
	{"a component is not replaced, which would delete the file system of a claim that is gone", "file-system-kept", []cut{
		{"provider/internal/engine/options.go", "request.Options.Import = neverReplaced", ""},
		{"internal/guard/layout.go", "hasReceipt(e), ", ""}}},
	{"an adoption that has failed does not stop an update of something else", "no-crash", []cut{
		{"provider/internal/engine/options.go", "range needed {", "range needed[:0] {"}}},
	{"a class that an interrupted replacement left does not pass for another", "mountable", []cut{
		{"internal/plan/storage_class.go", "return !c.Finished() &&", "return false &&"}}},
}

// expectation is left out of a script here, so that only the invariants judge it, as they do a random sequence.
var expectation = regexp.MustCompile(`expect=[a-z-]+`)

// TestTheModelCatchesRemovedFixes builds the model once for each fix. Outside a soak it checks only that the cuts still fit.
func TestTheModelCatchesRemovedFixes(t *testing.T) {
	for _, removed := range removedFixes {
		t.Run(removed.script, func(t *testing.T) {
			index := slices.IndexFunc(allScripts, func(s script) bool { return s.name == removed.script })
			require.NotEqual(t, -1, index, "there is no such script")
			overlay := overlayWith(t, removed.cuts)
			if !model.Soak() {
				return
			}
			replay := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-ldflags=-s -w", "-vet=off", "-count=1", "-run", "TestRandomSequences")
			replay.Env = append(os.Environ(), "EKSEFS_REPLAY="+expectation.ReplaceAllString(allScripts[index].sequence, ""))
			output, err := replay.CombinedOutput()
			require.Error(t, err, "no invariant broke")
			require.Contains(t, string(output), " "+removed.invariant+": ")
		})
	}
}

// overlayWith returns a file for the go command's -overlay, which leaves the checkout as it is.
func overlayWith(t *testing.T, cuts []cut) string {
	dir, sources := t.TempDir(), map[string]string{}
	for i, c := range cuts {
		original, err := filepath.Abs(filepath.Join("..", "..", c.file))
		require.NoError(t, err)
		require.NotContains(t, sources, original, "a file takes one cut")
		text, err := os.ReadFile(original)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(text), c.text), "%s must have %q once", c.file, c.text)
		sources[original] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		require.NoError(t, os.WriteFile(sources[original], []byte(strings.Replace(string(text), c.text, c.with, 1)), 0o600))
	}
	encoded, err := json.Marshal(map[string]any{"Replace": sources})
	require.NoError(t, err)
	overlay := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(overlay, encoded, 0o600))
	return overlay
}
