package launch

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnvironmentKeepsTheUsersSettings(t *testing.T) {
	t.Setenv("LD_AUDIT", "/tools/profiler.so")
	t.Setenv("GLIBC_TUNABLES", "glibc.malloc.check=1")
	t.Setenv("LD_BIND_NOW", "")
	for range 2 { // as when a script under paso run calls it again
		require.NoError(t, setEnvironment("/my software/run.so"))
		assert.Equal(t, "/tools/profiler.so:/my software/run.so", os.Getenv("LD_AUDIT"))
		assert.Equal(t, "glibc.malloc.check=1:glibc.rtld.optional_static_tls=8192", os.Getenv("GLIBC_TUNABLES"))
		assert.Empty(t, os.Getenv("LD_BIND_NOW"))
	}
}

func TestAPathThatTheLoaderWouldSplitIsRefused(t *testing.T) {
	assert.ErrorContains(t, setEnvironment("/a:b/run.so"), "has a colon")
}

func TestOnlyOldLoadersProfileEveryCall(t *testing.T) {
	assert.True(t, profilesEveryCall("glibc 2.17\n"))
	assert.True(t, profilesEveryCall("glibc 2.34\n"))
	assert.False(t, profilesEveryCall("glibc 2.35\n"))
	assert.False(t, profilesEveryCall(""))
}
