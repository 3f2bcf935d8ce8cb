package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// anyVersion makes a plugin satisfy every request, as the engine's legacy search takes the newest one.
const anyVersion = "-v999.0.0"

// pluginScript runs a plugin, and kills it once its engine is gone. The engine gives each plugin a process group of
// its own, out of the launcher's reach, and the YAML host never exits if the engine is killed during a run.
const pluginScript = `#!/bin/sh
(while kill -0 $PPID && kill -0 $$; do sleep 1; done; kill -s KILL -- -$$) >/dev/null 2>&1 &
exec '%s' "$@"
`

func (s *Sandbox) linkCommands() error {
	errs := []error{os.Mkdir(s.path("bin"), 0o700)}
	for _, name := range []string{"pulumi", "kubectl", "aws"} {
		errs = append(errs, os.Symlink(s.tools[name], s.path("bin", name)))
	}
	return errors.Join(errs...)
}

// installPlugins uses the Pulumi home, as the engine warns about plugins on PATH.
func (s *Sandbox) installPlugins() error {
	var errs []error
	for plugin, executable := range map[string]string{
		"language-yaml":       s.tools["pulumi-language-yaml"],
		"resource-aws":        s.tools["pulumi-resource-aws"],
		"resource-kubernetes": s.tools["pulumi-resource-kubernetes"],
		"resource-eksefs":     s.options.Plugin,
	} {
		folder := s.path("pulumi", "plugins", plugin+anyVersion)
		script := fmt.Appendf(nil, pluginScript, strings.ReplaceAll(executable, `'`, `'\''`))
		errs = append(errs,
			os.MkdirAll(folder, 0o700),
			os.WriteFile(filepath.Join(folder, "pulumi-"+plugin), script, 0o700)) //nolint:gosec // It has to be executable.
	}
	return errors.Join(errs...)
}
