package serve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// portRangeVariable names the ports that a firewall leaves open.
const portRangeVariable = "ADIOS2_PORT_RANGE"

// listenInRange never leaves the range. ADIOS2 does after ten busy ports, and then cannot be reached.
func listenInRange(ip netip.Addr, portRange string) (listener net.Listener, err error) {
	low, high, err := parsePortRange(portRange)
	if err != nil {
		return nil, err
	}
	// The order is random so that the ranks of a node do not all try the same ports.
	// The upper end comes last, since ADIOS2 leaves it out.
	for _, offset := range append(rand.Perm(high-low), high-low) {
		listener, err = net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, uint16(low+offset))))
		if err == nil {
			return listener, nil
		}
	}
	if high == 0 {
		return nil, err
	}
	return nil, fmt.Errorf("no port of %s=%s is free: %w", portRangeVariable, portRange, err)
}

// parsePortRange takes what ADIOS2 does: "any", or two numbers in either order, followed by anything.
// It returns zeros if any port will do.
func parsePortRange(text string) (low, high int, err error) {
	if text == "" || strings.EqualFold(text, "any") {
		return 0, 0, nil
	}
	var first, second int
	_, err = fmt.Sscanf(text, "%d:%d", &first, &second)
	low = min(first, second)
	high = max(first, second)
	switch {
	case err == nil && high == -1:
		return 0, 0, nil
	case err != nil || low < 0 || high < 1 || high > math.MaxUint16:
		return 0, 0, errs.Invalid("%s is %q; it must be two ports such as 26000:26100, or any", portRangeVariable, text)
	}
	return max(low, 1), high, nil
}
