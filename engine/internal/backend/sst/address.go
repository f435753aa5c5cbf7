package sst

import (
	"net"
	"net/netip"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// chooseAddress returns the IPv4 address to listen on: the one given, that of the
// interface named, or that of the first interface that leads off this host.
func chooseAddress(name string) (netip.Addr, error) {
	if ip, err := netip.ParseAddr(name); err == nil {
		if !ip.Is4() || ip.IsUnspecified() {
			return ip, errs.Invalid("the stream's address must be an IPv4 address of this host, not %v", ip)
		}
		return ip, nil
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return netip.Addr{}, err
	}
	var names []string
	for _, i := range interfaces {
		addresses, _ := i.Addrs() // an interface that cannot say has none to offer
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			ip := prefix.Addr()
			switch {
			case err != nil || !ip.Is4() || i.Flags&net.FlagUp == 0:
			case i.Name == name, name == "" && ip.IsGlobalUnicast():
				return ip, nil
			default:
				names = append(names, i.Name)
			}
		}
	}
	if name != "" {
		return netip.Addr{}, errs.Invalid("no interface %q has an IPv4 address; these do: %s", name, strings.Join(names, ", "))
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
}
