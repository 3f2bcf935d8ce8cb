package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

func volumes(count int) func(*h.Program) {
	return func(p *h.Program) {
		cluster, fs := p.Provider("kubernetes", "cluster", nil), p.FileSystem("shared", nil)
		for i := range count {
			p.Volume(fmt.Sprint("v", i), h.Inputs{"fileSystemId": fs.FileSystemID, "path": fmt.Sprint("/v", i), "verify": h.Inputs{"mode": "off"}}, pulumi.Providers(cluster))
		}
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// watchMemory follows the peak resident memory, in MB, of the CLI or a process of its own, until stop is called.
func watchMemory(stack *h.Stack, pidOf func(cli *os.Process) int) (stop func() float64) {
	stopped, peak := make(chan struct{}), make(chan float64)
	stack.OnStart = func(cli *exec.Cmd) {
		go func() {
			var kilobytes float64
			for {
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pidOf(cli.Process)))
				if match := peakMemory.FindSubmatch(status); match != nil {
					kilobytes, _ = strconv.ParseFloat(string(match[1]), 64)
				}
				select {
				case <-stopped:
					peak <- kilobytes * 1024 / 1e6
					return
				case <-time.After(250 * time.Millisecond):
				}
			}
		}()
	}
	return func() float64 { close(stopped); return <-peak }
}

func BenchmarkManyVolumes(b *testing.B) {
	w := h.Start(b, sandbox.Options{AWSProvider: "7"})
	w.ByHand(b).NodePlugin()
	measured := samples{}
	for range *rounds {
		for _, count := range []int{10, 100} {
			stack, suffix := w.Stack(b), fmt.Sprintf(", %3d volumes", count)
			w.Front().ResetCalls()
			stopWatching := watchMemory(stack, h.PluginPID)
			var result h.Result
			measured.time("first up s"+suffix, func() { result = stack.Up(volumes(count)) })
			calls := w.Front().Calls()
			measured.add("plugin MB"+suffix, stopWatching())
			measured.add("EKS and EC2 reads"+suffix, float64(len(calls.Matching("eks:*"))+len(calls.Matching("ec2:Describe*"))))
			measured.add("settle steps"+suffix, float64(len(result.StepsOn(":Settle"))))
			measured.add("gate s"+suffix, longestGate(b, result))
			w.RequireMounts(b, result.Of(fmt.Sprint("v", count-1)))
		}
	}
	measured.report(b)
	growth := func(name string) float64 {
		return measured.median(name+", 100 volumes") / measured.median(name+",  10 volumes")
	}
	compare(b, "time, 100 / 10 volumes", growth("first up s"), 10)
	compare(b, "EKS and EC2 reads, 100 / 10 volumes", growth("EKS and EC2 reads"), 1)
	compare(b, "plugin MB, 100 volumes", measured.median("plugin MB, 100 volumes"), 200)
	for _, suffix := range []string{",  10 volumes", ", 100 volumes"} {
		compare(b, "gate / first up"+suffix, measured.median("gate s"+suffix)/measured.median("first up s"+suffix), 0.02)
	}
}

var previewed = flag.Int("volumes", 300, "how many volumes BenchmarkLargePreview previews")

// A volume has itself, a memo, a readiness check and a binding step, beside the access point, PersistentVolume and claim.
const resourcesPerVolume, resourcesPerPlainVolume = 7, 3

// BenchmarkLargePreview previews a stack that has not been deployed.
func BenchmarkLargePreview(b *testing.B) {
	b.Run("default", func(b *testing.B) { largePreview(b) })
	b.Run("without checkpoints", func(b *testing.B) { largePreview(b, "PULUMI_SKIP_CHECKPOINTS=true") })
}

func largePreview(b *testing.B, env ...string) {
	w := h.Start(b, sandbox.Options{AWSProvider: "7"})
	measured := samples{}
	for range *rounds {
		for name, program := range map[string]func(*h.Program){
			"eksefs": volumes(*previewed), "plain Pulumi": plainPulumi(w, *previewed),
			"plain Pulumi, as many resources": plainPulumi(w, *previewed*resourcesPerVolume/resourcesPerPlainVolume),
		} {
			stack := w.Stack(b)
			stack.Limit, stack.Env = time.Hour, env
			stopWatching := watchMemory(stack, func(cli *os.Process) int { return cli.Pid })
			measured.time("preview s, "+name, func() { stack.Preview(program) })
			measured.add("engine MB, "+name, stopWatching())
		}
	}
	measured.report(b)
	for _, name := range []string{"preview s", "engine MB"} {
		compare(b, name+" / plain Pulumi", measured.median(name+", eksefs")/measured.median(name+", plain Pulumi"), 1.5)
	}
}
