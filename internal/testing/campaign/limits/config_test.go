package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestConfigFiles(t *testing.T) {
	loader := func(name, text string, size int) func() error {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		require.NoError(t, os.Truncate(path, int64(max(size, len(text)))))
		return func() error {
			_, err := engine.LoadConfig(path)
			return err
		}
	}
	inside := `<adios-config><io name="` + strings.Repeat("n", 1024) + `"/></adios-config>`
	require.NoError(t, loader("a.xml", inside+strings.Repeat(" ", mib-len(inside)), 0)())
	require.NoError(t, loader("a.yaml", "- IO: "+strings.Repeat("n", 1024), 0)())

	aliases := "- &a0 [x, x]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("- &a%d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	refused(t, "limit of 1 MiB", 8*mib, loader("a.xml", inside, 64*mib))
	refused(t, "limit of 16", 8*mib, loader("a.xml", strings.Repeat("<a>", mib/3), 0))
	refused(t, "depth", 64*mib, loader("a.yaml", strings.Repeat("[", mib), 0))
	refused(t, "limit of 1024 bytes", 32*mib, loader("a.yaml", "- IO: "+strings.Repeat("n", mib-6), 0))
	refused(t, "limit of 100000 nodes", 32*mib, loader("a.yaml", aliases, 0))
}
