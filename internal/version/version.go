// Package version holds the one version of the plugin, the SDKs and the doctor.
package version

// Version is in source because Pulumi builds a plugin from git without linker flags.
const Version = "0.1.0"
