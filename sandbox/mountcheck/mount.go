package mountcheck

import (
	"slices"
	"strings"
)

// mount is a mount command.
type mount struct {
	fileSystemID, path string
	options            []string
	// plain is set for the node's own NFS client, without efs-utils. address is then the server, if it is given by IP.
	plain   bool
	address string
}

// option returns the value of the last option of that name.
func (m mount) option(name string) (value string, present bool) {
	for _, option := range slices.Backward(m.options) {
		if key, value, _ := strings.Cut(option, "="); key == name {
			return value, true
		}
	}
	return "", false
}

func (m mount) has(name string) bool {
	_, present := m.option(name)
	return present
}

func (m mount) readOnly() bool {
	for _, option := range slices.Backward(m.options) {
		if option == "ro" || option == "rw" {
			return option == "ro"
		}
	}
	return false
}

// checkOptions applies the rules of efs-utils, and those of the service for the options that it passes on.
func (m mount) checkOptions() error {
	for _, name := range []string{"tls", "iam", "accesspoint", "az", "mounttargetip"} {
		if m.plain && m.has(name) {
			return broken(LinkMountOptions, "mount.nfs: an incorrect mount option was specified: %q needs efs-utils", name)
		}
	}
	for _, rule := range [][2]string{{"iam", "tls"}, {"accesspoint", "tls"}, {"awsprofile", "iam"}} {
		if m.has(rule[0]) && !m.has(rule[1]) {
			return broken(LinkMountOptions, "the option %q needs %q", rule[0], rule[1])
		}
	}
	for _, name := range []string{"port", "notls"} {
		if m.has("tls") && m.has(name) {
			return broken(LinkMountOptions, `the options "tls" and %q exclude each other`, name)
		}
	}
	for _, name := range []string{"capath", "azid", "nconnect", "crossaccount"} {
		if m.has(name) {
			return broken(LinkMountOptions, "the option %q is not supported", name)
		}
	}
	for _, name := range []string{"nfsvers", "vers"} {
		if version, present := m.option(name); present && !slices.Contains([]string{"4", "4.0", "4.1"}, version) {
			return broken(LinkMountOptions, "EFS speaks NFS 4.0 and 4.1, not %s", version)
		}
	}
	return nil
}
