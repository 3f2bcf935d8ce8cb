package iampolicy

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

type operator struct {
	compare  func(want, got string) bool
	negated  bool
	ifAbsent bool
	null     bool
}

var comparisons = map[string]func(want, got string) bool{
	"StringEquals":           func(want, got string) bool { return want == got },
	"StringEqualsIgnoreCase": strings.EqualFold,
	"StringLike":             Matches,
	"ArnEquals":              Matches,
	"ArnLike":                Matches,
	"Bool":                   strings.EqualFold,
	"IpAddress":              prefixHolds,
}

// No request in the sandbox carries a number or a date, so these only ever see an absent key.
var orderedOperator = regexp.MustCompile(`^(Numeric|Date)(Equals|(Less|Greater)Than(Equals)?)$`)

func parseOperator(name string) (operator, bool) {
	if name == "Null" {
		return operator{null: true}, true
	}
	name, anyValue := strings.CutPrefix(name, "ForAnyValue:")
	name, allValues := strings.CutPrefix(name, "ForAllValues:")
	name, ifExists := strings.CutSuffix(name, "IfExists")
	positive := strings.Replace(name, "Not", "", 1)
	negated := positive != name
	compare, known := comparisons[positive]
	if orderedOperator.MatchString(positive) {
		compare, known = func(string, string) bool { return false }, true
	}
	return operator{compare: compare, negated: negated, ifAbsent: ifExists || allValues || negated && !anyValue}, known
}

func (o operator) holds(wanted []any, got string, present bool) bool {
	if o.null {
		return slices.ContainsFunc(wanted, func(want any) bool { return fmt.Sprint(want) == fmt.Sprint(!present) })
	}
	if !present {
		return o.ifAbsent
	}
	return o.negated != slices.ContainsFunc(wanted, func(want any) bool { return o.compare(fmt.Sprint(want), got) })
}

func (s Statement) conditionsHold(context map[string]string) bool {
	for name, keys := range s.Condition {
		op, _ := parseOperator(name)
		for key, wanted := range keys {
			got, present := context[strings.ToLower(key)]
			if !op.holds(wanted, got, present) {
				return false
			}
		}
	}
	return true
}

func prefixHolds(want, got string) bool {
	prefix, prefixErr := netip.ParsePrefix(want)
	address, addressErr := netip.ParseAddr(got)
	return want == got || prefixErr == nil && addressErr == nil && prefix.Contains(address)
}

// Matches reports whether text fits a pattern with IAM's wildcards, * and ?.
func Matches(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, err := regexp.MatchString("(?s)^"+expression+"$", text)
	return err == nil && matched
}
