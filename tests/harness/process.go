package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// PluginPID returns the ID of the eksefs plugin that this CLI started, or 0. It needs Linux.
func PluginPID(cli *os.Process) int {
	for _, pid := range descendants(cli.Pid) {
		if executable, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); strings.Contains(executable, "pulumi-resource-eksefs") {
			return pid
		}
	}
	return 0
}

func descendants(pid int) (all []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}
