package pages

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALargeBufferAsksForHugePages(t *testing.T) {
	buffer := Make(3*least + 1)
	require.Equal(t, make([]byte, 3*least+1), buffer)
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		return // a kernel without them has only the above to show
	}
	mappings, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	require.Regexp(t, regexp.MustCompile(`VmFlags:.* hg`), string(mappings))
}
