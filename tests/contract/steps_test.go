package contract

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

func groups(given inputs, names ...string) program {
	return func(p *harness.Program) {
		for _, name := range names {
			addGroup(p, name, given)
		}
	}
}

func TestOnlyWhatIsDeployedIsChecked(t *testing.T) {
	s := newStack(t)
	both := groups(inputs{"value": "same"}, "one", "other")
	s.succeed("up", both)
	assert.ElementsMatch(t, []string{"one-child", "other-child"}, s.succeed("up", both).to("Check").names(),
		"a component without edits would pass for one that is left out, and would not report drift")

	for _, operation := range []struct {
		command        string
		flags, checked []string
	}{
		{"up", []string{"--target", "**::one-child"}, []string{"one-child"}},
		{"up", []string{"--exclude", "**::other-child"}, []string{"one-child"}},
		{"refresh", []string{"--run-program"}, nil},
		{"destroy", []string{"--run-program"}, nil},
	} {
		got := s.succeed(operation.command, both, operation.flags...)
		require.Len(t, got.to("Construct"), 2)
		assert.Equal(t, operation.checked, got.to("Check").names(),
			"after %s %v, a receipt would say that edits were deployed which were not", operation.command, operation.flags)
	}
}

func TestASkippedOrFailedChildCanBeToldFromADeployedOne(t *testing.T) {
	const lost = "a component would finish without a new claim, and the engine would delete the one in use"
	s := newStack(t)
	first, failing := group(inputs{"value": "first"}), group(inputs{"value": "second", "fail": true})

	assert.False(t, s.succeed("up", first, "--exclude", "**::group-child").only(t, "Construct").ChildDeployed, "a skipped create: "+lost)
	_, got := s.run("up", failing, "--continue-on-error")
	assert.False(t, got.only(t, "Construct").ChildDeployed, "a failed create: "+lost)

	require.True(t, s.succeed("up", first).only(t, "Construct").ChildDeployed)
	_, got = s.run("up", failing, "--continue-on-error")
	assert.False(t, got.only(t, "Construct").ChildDeployed, "a failed update: "+lost)
}

func TestAChildThatFollowsAFailureCanBeToldFromOneThatIsLeftOut(t *testing.T) {
	s := newStack(t)
	leftOut := s.succeed("up", group(inputs{"follower": true}), "--exclude", "**::group-follower")
	assert.True(t, leftOut.only(t, "Construct").FollowerHasState, "an update would be refused for what it leaves out")

	_, got := s.run("up", group(inputs{"value": "second", "follower": true, "fail": true}), "--continue-on-error")
	assert.False(t, got.only(t, "Construct").FollowerHasState,
		"a component whose memo is left out would finish without its new claim, and the engine would delete the former one")
}

func TestAChildThatIsLeftOutAnswersWithItsFormerName(t *testing.T) {
	s, renaming := newStack(t), group(inputs{"renameChild": true})
	s.succeed("up", group(inputs{}))
	leftOut := s.succeed("up", renaming, "--exclude", "**::group-renamed")
	assert.Equal(t, "group-child", leftOut.only(t, "Construct").ChildName,
		"a rename would count as finished, and the next update would import the child and delete it under its former name")
	assert.Equal(t, "group-renamed", s.succeed("up", renaming).only(t, "Construct").ChildName, "no rename would ever finish")
}

// Notes are files named after the engine's address. Components write them, deletions read them, and Cancel removes them.
func TestNotesCanLastForExactlyOneOperation(t *testing.T) {
	s := newStack(t)
	withProvider := func(name string) program {
		return func(p *harness.Program) {
			addGroup(p, name, inputs{"value": "same"}, pulumi.Provider(p.Provider(spyName, "provider", inputs{})))
		}
	}
	s.succeed("up", withProvider("former"))
	got := s.succeed("up", withProvider("new"), "--replace", "**::provider")

	writer, reader := got.only(t, "Construct"), got.only(t, "Delete")
	require.NotEqual(t, writer.Process, reader.Process, "the test needs a deletion by another process")
	assert.Equal(t, writer.Engine, reader.Engine, "a deletion would not find the notes, and would take a file system from under its users")

	position := func(method string, process int) int {
		return slices.IndexFunc(got, func(c call) bool { return c.Method == method && c.Process == process })
	}
	deletion, cancellation := position("Delete", reader.Process), position("Cancel", writer.Process)
	assert.Less(t, position("Construct", writer.Process), deletion, "a deletion would come before the notes are written")
	require.NotEqual(t, -1, cancellation, "notes would stay, and a later operation at the same address would go by them")
	assert.Greater(t, cancellation, deletion, "the notes would be gone before a deletion reads them")
}
