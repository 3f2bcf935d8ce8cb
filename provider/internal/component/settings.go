package component

import (
	"cmp"
	"context"
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/guard"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/policy"
	"github.com/eksefs/pulumi-eksefs/internal/preflight"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// checkSettings reads the file system's policy and backups back, and compares them with the state. A new component has just written both.
func (s scope) checkSettings(common spec.Common, results []plan.Result) error {
	settings := slices.DeleteFunc(slices.Clone(results), func(child plan.Result) bool {
		return child.Type != plan.PolicyType && child.Type != plan.BackupsType
	})
	if len(settings) == 0 || s.Preview || s.IsNew || spec.Skips(s.effectiveInputs, finding.Drifted) {
		return nil
	}
	return s.eventually(min(listingPatience, common.ReadyTimeout/10), func(ctx context.Context) (found finding.List) {
		live := s.operation.Evidence(ctx, plan.Guarded{AWS: s.Guarding.AWS})
		for _, child := range settings {
			// Each has the ID of its file system.
			name, id := s.Name+"-"+child.Key, child.ID()
			if child.Type == plan.PolicyType {
				found.Add(s.checkPolicyInPlace(name, child, live.Policy(id), results))
			} else if backups := live.BackupsOn(id); backups.Known() {
				found.Add(guard.BackupsInPlace(name, child.Outputs[plan.BackupsOutput].Text() == "ENABLED", backups.Value))
			} else {
				found.Add(preflight.Advisory(name, backups))
			}
		}
		return found
	})
}

// checkThroughput reads it back after an edit, which may be undoing one whose answer was lost.
func (s scope) checkThroughput(results []plan.Result) (found finding.List) {
	if s.Preview || s.IsNew || s.Finished() {
		return nil
	}
	for _, child := range results {
		if mode, mibps := child.Throughput(); mode != "" {
			name, live := s.Name+"-"+child.Key, facts.Of(s.seen.lookups.Fresh().FileSystem(child.ID()))
			if found.Add(preflight.Advisory(name, live)); live.Known() {
				found.Add(guard.ThroughputInPlace(name, mode, mibps, live.Value))
			}
		}
	}
	return found
}

func (s scope) checkPolicyInPlace(name string, child plan.Result, live facts.Fact[[]policy.Statement], results []plan.Result) finding.List {
	deployed := facts.Of(policy.Parse(child.Outputs[plan.PolicyOutput].Text()))
	if !live.Known() || !deployed.Known() {
		return slices.Concat(preflight.Advisory(name, live), preflight.Advisory(name, deployed))
	}
	var point string
	if i := slices.IndexFunc(results, func(other plan.Result) bool { return other.Key == plan.AccessPointKey }); i >= 0 {
		point = results[i].ID()
	}
	site := s.Record.Facts.Site
	return guard.PolicyInPlace(name, deployed.Value, live.Value,
		site.EFSARN("file-system/"+child.ID()), site.EFSARN("access-point/"+cmp.Or(point, rules.NewAccessPoint)))
}
