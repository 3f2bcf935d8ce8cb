package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReferenceListsEveryPropertyAndLinksToItsType(t *testing.T) {
	pkg, err := load("../../schema.json")
	require.NoError(t, err)
	text := string(reference(pkg))

	for _, member := range pkg.Resources {
		_, section, found := strings.Cut(text, "\n## "+name(member.Token)+"\n")
		require.True(t, found, member.Token)
		section, _, _ = strings.Cut(section, "\n## ")
		for _, property := range append(member.InputProperties, member.Properties...) {
			assert.Contains(t, section, "| `"+property.Name+"` |", member.Token)
		}
	}
	for _, match := range regexp.MustCompile(`\[(\w+)\]\(#`).FindAllStringSubmatch(text, -1) {
		assert.Equal(t, 1, strings.Count(text, "# "+match[1]+"\n"), "headings for %s", match[1])
	}
	assert.Contains(t, text, "| `kubeconfig` | any, required, secret |")
	assert.Contains(t, text, "| `subnetIds` | list of string |")
	assert.Contains(t, text, "| `method` | [InstallMethod](#installmethod) |")
}
