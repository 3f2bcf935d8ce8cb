package bench

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

var gateDuration = regexp.MustCompile(`ClusterReady \S+ created \(([\d.]+)s\)`)

// longestGate reads the engine's own timing. Gates run side by side, so the longest is what they can cost.
func longestGate(b *testing.B, result h.Result) (seconds float64) {
	matches := gateDuration.FindAllStringSubmatch(result.Text, -1)
	require.NotEmpty(b, matches, result.Text)
	for _, match := range matches {
		duration, err := strconv.ParseFloat(match[1], 64)
		require.NoError(b, err)
		seconds = max(seconds, duration)
	}
	return seconds
}

func sideBySide(p *h.Program, verify string, options ...pulumi.ResourceOption) {
	p.Driver("efs", nil, options...)
	p.Volume("data", h.Inputs{"storage": h.Inputs{"deletionPolicy": "delete"}, "verify": h.Inputs{"mode": verify}}, options...)
}

func byDefault(p *h.Program) { sideBySide(p, "off") }

func verified(p *h.Program) { sideBySide(p, "require") }

// withProvider has one Kubernetes provider and a ready kubeconfig, as both baselines do.
func withProvider(p *h.Program) {
	sideBySide(p, "off", pulumi.Providers(p.Provider("kubernetes", "cluster", nil)))
}

// Single previews of one program differ by more than the target allows between two programs.
const previewsPerRound = 5

func BenchmarkOneVolume(b *testing.B) {
	// OpenTofu's AWS provider is the code inside pulumi-aws v7.
	w := h.Start(b, sandbox.Options{AWSProvider: "7"})
	tofu, measured := openTofu(b, w), samples{}
	for range *rounds {
		for _, subject := range []struct {
			name    string
			program func(*h.Program)
		}{{"eksefs", byDefault}, {"eksefs with verify", verified}, {"eksefs with a provider", withProvider}, {"plain Pulumi", plainPulumi(w, 1)}} {
			stack := w.Stack(b)
			var result h.Result
			measured.time("first up s, "+subject.name, func() { result = stack.Up(subject.program) })
			for range previewsPerRound {
				measured.time("preview s, "+subject.name, func() { stack.Preview(subject.program, "--expect-no-changes") })
			}
			if subject.name == "eksefs" {
				measured.time("refreshing preview s, eksefs", func() { stack.Preview(subject.program, "--refresh") })
				measured.add("gate s", longestGate(b, result))
				w.RequireMounts(b, result.Of("data"))
			}
			stack.Destroy()
		}
		measured.time("first up s, OpenTofu", func() { tofu("apply", "-auto-approve") })
		measured.time("preview s, OpenTofu", func() { tofu("plan", "-refresh=false", "-detailed-exitcode") })
		measured.time("refreshing preview s, OpenTofu", func() { tofu("plan") })
		w.RequireMounts(b, h.Outputs{"namespace": "default", "claimName": "tofu-data"})
		tofu("destroy", "-auto-approve", "-refresh=false")
	}
	measured.report(b)
	ratio := func(a, b string) float64 { return measured.median(a) / measured.median(b) }
	toFastest := func(name string) float64 {
		return measured.median("first up s, eksefs") / measured.fastest("first up s, "+name)
	}
	compare(b, "first up / OpenTofu's fastest", toFastest("OpenTofu"), 0.56)
	compare(b, "first up / plain Pulumi's fastest", toFastest("plain Pulumi"), 1.1)
	compare(b, "preview / OpenTofu", ratio("preview s, eksefs", "preview s, OpenTofu"), 0.6)
	compare(b, "refreshing preview / OpenTofu", ratio("refreshing preview s, eksefs", "refreshing preview s, OpenTofu"), 0.5)
	compare(b, "preview / plain Pulumi", ratio("preview s, eksefs", "preview s, plain Pulumi"), 1.1)
	compare(b, "preview with a provider / plain Pulumi", ratio("preview s, eksefs with a provider", "preview s, plain Pulumi"), 1.1)
	compare(b, "gate / first up", ratio("gate s", "first up s, eksefs"), 0.02)
	compare(b, "seconds that verify adds, with a simulated pod", measured.median("first up s, eksefs with verify")-measured.median("first up s, eksefs"), 2)
}
