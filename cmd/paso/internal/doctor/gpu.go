package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/machine/device"
)

// examineGPUs reads /sys below root.
func examineGPUs(ctx context.Context, root fs.FS, libraries loader) []Finding {
	var findings []Finding
	for _, maker := range []struct {
		space     string
		cards     []string
		libraries []string
	}{
		{"CUDA", nvidiaCards(ctx), device.CUDALibraries},
		{"HIP", amdCards(root), device.HIPLibraries},
	} {
		library := libraries.describeFirst(ctx, maker.libraries)
		if maker.cards == nil && library == "" {
			continue
		}
		findings = append(findings, Finding{maker.space + " library", cmp.Or(library, "none, so paso cannot use these GPUs")})
		if maker.cards == nil {
			findings = append(findings, Finding{maker.space + " GPU", "none"})
		}
		for _, card := range maker.cards {
			findings = append(findings, Finding{maker.space + " GPU", card})
		}
	}
	if findings == nil {
		return []Finding{{"GPU", "none, and no library of CUDA or HIP"}}
	}
	return findings
}

// nvidiaCards asks the program that comes with the driver. Unlike /proc, it knows which cards a job or container has been given.
func nvidiaCards(ctx context.Context) (cards []string) {
	listing, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").Output()
	if err != nil {
		return nil
	}
	for line := range strings.Lines(string(listing)) {
		if name, driver, found := strings.Cut(strings.TrimSpace(line), ", "); found {
			cards = append(cards, name+", driver "+driver)
		}
	}
	return cards
}

// amdTarget has major*10000 + minor*100 + stepping, and 0 for a CPU.
var amdTarget = regexp.MustCompile(`(?m)^gfx_target_version ([1-9]\d*)$`)

// amdCards reads the kernel driver's list of processors.
func amdCards(root fs.FS) (cards []string) {
	version, _ := fs.ReadFile(root, "sys/module/amdgpu/version") // the driver that comes with Linux has none
	driver := cmp.Or(strings.TrimSpace(string(version)), "of the kernel")
	nodes, _ := fs.Glob(root, "sys/class/kfd/kfd/topology/nodes/*/properties")
	for _, node := range nodes {
		properties, _ := fs.ReadFile(root, node) // those of another job's cards cannot be read
		if match := amdTarget.FindSubmatch(properties); match != nil {
			target, _ := strconv.Atoi(string(match[1]))
			cards = append(cards, fmt.Sprintf("AMD gfx%d%x%x, driver %s", target/10000, target/100%100, target%100, driver))
		}
	}
	return cards
}
