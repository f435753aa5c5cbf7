package cores

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// allowed returns the cores that a launcher has bound the process to.
func allowed() (mask []byte) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(unix.Getpid(), &set) != nil { // as with more cores than a CPUSet holds
		return firstCores(runtime.NumCPU())
	}
	for core, left := 0, set.Count(); left > 0; core++ {
		if set.IsSet(core) {
			mask = addCore(mask, core)
			left--
		}
	}
	return mask
}

// online returns the number of the node's cores, or 0 if that is not known.
func online() (count int) {
	for span := range strings.SplitSeq(readText(os.DirFS("/"), "sys/devices/system/cpu/online"), ",") {
		var first, last int
		switch numbers, _ := fmt.Sscanf(span, "%d-%d", &first, &last); numbers {
		case 1:
			count++
		case 2:
			count += last - first + 1
		}
	}
	return count
}

// quotas returns the cgroups that limit this process's time. A container's ranks have its quota between them.
var quotas = sync.OnceValue(func() []pool { return slices.Clip(readQuotas(os.DirFS("/"))) })

// readQuotas goes by /proc/self/cgroup, whose lines are id:controllers:path. Version 2 names no controllers.
func readQuotas(root fs.FS) (pools []pool) {
	for line := range strings.Lines(readText(root, "proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), "cpu") {
			continue
		}
		mount := path.Join("sys/fs/cgroup", fields[1])
		for folder := path.Join(mount, fields[2]); strings.HasPrefix(folder, mount); folder = path.Dir(folder) {
			limit := readText(root, folder+"/cpu.max") + readText(root, folder+"/cpu.cfs_quota_us") + readText(root, folder+"/cpu.cfs_period_us")
			var quota, period int
			if _, err := fmt.Sscan(limit, &quota, &period); err == nil && quota > 0 && period > 0 {
				pools = append(pools, pool{folder, (quota + period - 1) / period})
			}
		}
	}
	return pools
}

// readText returns nothing for a file that this kernel lacks.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return string(text)
}
