package inprocess

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/engine"
	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/eksefs/pulumi-eksefs/tests/model"
)

// isDamagedByEngine reports whether the state that follows this one is invalid by a fault that the engine has without any
// component. tests/model/engine_test.go shows each.
func (c checkpoint) isDamagedByEngine(operation model.Operation, journal *engine.TestJournal, runErr, invalid error) bool {
	// The engine goes on past a protected resource, as it does past an error with --continue-on-error.
	metProtection := runErr != nil && strings.Contains(runErr.Error(), "because it is protected")
	keepsBack := operation.Partial() || operation.ContinueOnError || metProtection
	// A destroy with the program does not join the program's dependencies and the state's.
	mixesGraphs := operation.Command == model.Destroy && operation.RunProgram && operation.Undeployed
	if mixesGraphs && (keepsBack || renames(journal)) && danglingReference.MatchString(invalid.Error()) {
		return true
	}
	return keepsBack && (c.mishandlesReplaced(invalid) || c.mishandlesAlias(invalid))
}

var danglingReference = regexp.MustCompile(`refers to (missing resource|missing parent|unknown provider)`)

func renames(journal *engine.TestJournal) bool {
	return slices.ContainsFunc(journal.Entries(), func(entry engine.TestJournalEntry) bool {
		step := entry.Step
		return step != nil && step.Old() != nil && step.New() != nil && step.Old().URN != step.New().URN
	})
}

// mishandlesReplaced reports whether the error is about a resource that this state holds for deletion: a provider that
// is gone, or another whose dependency is.
func (c checkpoint) mishandlesReplaced(err error) bool {
	return slices.ContainsFunc(c, func(state *pkgresource.State) bool {
		return state.Delete && (strings.HasSuffix(err.Error(), fmt.Sprintf("refers to unknown provider %s::%s", state.URN, state.ID)) ||
			strings.Contains(err.Error(), fmt.Sprintf("resource %s's dependency ", state.URN)) && strings.HasSuffix(err.Error(), "refers to missing resource"))
	})
}

var duplicateResource = regexp.MustCompile(`^duplicate resource (\S+) \(not marked for deletion\)$`)

// mishandlesAlias reports whether the error is about a resource that has been written twice under a new name.
func (c checkpoint) mishandlesAlias(err error) bool {
	match := duplicateResource.FindStringSubmatch(err.Error())
	return match != nil && !slices.ContainsFunc(c, func(state *pkgresource.State) bool { return string(state.URN) == match[1] })
}

// strandsOnProvider reports whether a resource is left on a provider that was replaced while its parent was renamed. The
// engine panics if the program registers it again, as tests/contract shows.
func (c checkpoint) strandsOnProvider() bool {
	isLive := map[resource.URN]bool{}
	for _, state := range c {
		isLive[state.URN] = isLive[state.URN] || !state.Delete
	}
	return slices.ContainsFunc(c, func(provider *pkgresource.State) bool {
		return !isLive[provider.URN] && slices.ContainsFunc(c, func(state *pkgresource.State) bool {
			return !state.Delete && state.Provider == fmt.Sprintf("%s::%s", provider.URN, provider.ID)
		})
	})
}
