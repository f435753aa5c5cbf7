package serve

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
)

func TestPortRangesAreReadAsInADIOS2(t *testing.T) {
	for text, want := range map[string][2]int{
		"": {}, "any": {}, "ANY": {}, "-1:-1": {},
		"26000:26100": {26000, 26100}, "26100:26000": {26000, 26100}, " 026000: 26100/tcp": {26000, 26100},
		"7000:7000": {7000, 7000}, "0:65535": {1, 65535},
	} {
		low, high, err := parsePortRange(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, [2]int{low, high}, text)
	}
	for _, text := range []string{"26000", "26000-26100", "all", "1:65536", "-5:10", "0:0", ":"} {
		_, _, err := parsePortRange(text)
		assert.ErrorIs(t, err, errs.ErrInvalid, text)
	}
}

func TestListenersFillTheRangeAndNeverLeaveIt(t *testing.T) {
	const low, high = 26310, 26329 // below those that the system hands out
	loopback := netip.MustParseAddr("127.0.0.1")
	t.Setenv(portRangeVariable, fmt.Sprintf("%d:%d", low, high))
	for opened := 0; ; opened++ {
		listener, at, err := Listen(loopback)
		if err != nil {
			assert.ErrorContains(t, err, "no port of ADIOS2_PORT_RANGE=26310:26329 is free")
			assert.Greater(t, opened, 10) // another program may have some
			return
		}
		t.Cleanup(func() { assert.NoError(t, listener.Close()) })
		require.True(t, low <= at.Port() && at.Port() <= high, at)
	}
}
