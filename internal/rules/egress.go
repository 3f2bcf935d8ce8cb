package rules

import (
	"fmt"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
)

// ClientReaches requires an outbound rule for the mount target among those of the client's groups.
func ClientReaches(client Peer, outbound []GroupRule, target Peer) (found finding.List) {
	if !PassesNFS(outbound, target) {
		groups := strings.Join(client.SecurityGroupIDs, " or ")
		found.Refuse(finding.EgressBlocked, groups,
			fmt.Sprintf("no outbound rule of %s lets TCP %d through to %s", groups, NFSPort, target.Name),
			fmt.Sprintf("Allow outbound TCP %d to %s.", NFSPort, strings.Join(target.SecurityGroupIDs, " or ")))
	}
	return found
}
