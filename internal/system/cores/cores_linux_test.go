package cores

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotasOfBothVersionsOfCgroups(t *testing.T) {
	root := fstest.MapFS{}
	for name, text := range map[string]string{
		"proc/self/cgroup":                            "0::/job/task\n4:cpu,cpuacct:/docker/1\n3:cpuset:/job\n",
		"sys/fs/cgroup/job/task/cpu.max":              "max 100000\n",
		"sys/fs/cgroup/job/cpu.max":                   "750000 100000\n",
		"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  "200000\n",
		"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
	} {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	assert.Equal(t, []pool{{"sys/fs/cgroup/job", 8}, {"sys/fs/cgroup/cpu,cpuacct", 2}}, readQuotas(root))
}

func TestAnUnboundRankTakesOnlyItsPartOfTheNode(t *testing.T) {
	if os.Getenv("PMI_RANK") != "" {
		fmt.Printf("[%d]", Own())
		return
	}
	want := runtime.GOMAXPROCS(0)
	if runtime.NumCPU() == online() {
		want = min(want, max(runtime.NumCPU()/2, 1))
	}
	rank := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	rank.Env = append(os.Environ(), "PMI_RANK=0", "MPI_LOCALNRANKS=2")
	output, err := rank.Output()
	require.NoError(t, err)
	assert.Contains(t, string(output), fmt.Sprintf("[%d]", want))
}
