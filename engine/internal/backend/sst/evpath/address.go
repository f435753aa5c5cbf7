package evpath

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

var le = binary.LittleEndian

// address is where a process listens. On the wire it is an attribute list in base64:
//
//	byte order u8, 0 | count of integers u8 | count of others u8 | zero
//	for each integer, by rising atom: atom u32, value u32
//	for each other: atom u32, type u32, then the value: 8 bytes (types 2 and 8), 4 bytes
//	(type 5), or length u16 and so many bytes, padded to a multiple of 4 (types 3 and 4)
type address struct {
	netip.AddrPort
	// process is the id that it gives in handshakes. ADIOS2 2.10 has none, which is 0.
	process uint32
	// host stands in for the IP address of a process that was told to go by its name.
	host string
}

func (a address) String() string {
	return net.JoinHostPort(cmp.Or(a.host, a.Addr().String()), strconv.Itoa(int(a.Port())))
}

// Atoms are hashes of the attributes' names.
const (
	portAtom      = 0x8df2c994
	ipAtom        = 0x98023901
	hostAtom      = 0x67fb5ba4
	processAtom   = 0xc490e7de
	transportAtom = 0x8edf88d5
	tunnelAtom    = 0x59f8f653
)

func (a address) encode() string {
	ip := a.Addr().As4()
	b := []byte{0, 3, 0, 0}
	for _, word := range []uint32{portAtom, uint32(a.Port()), ipAtom, binary.BigEndian.Uint32(ip[:]), processAtom, a.process} {
		b = le.AppendUint32(b, word)
	}
	return base64.StdEncoding.EncodeToString(b)
}

var (
	errAddress = errs.Damaged("an address is malformed")
	hostName   = regexp.MustCompile(`^[\w.-]{1,253}$`)
)

func parseAddress(text string) (a address, err error) {
	b, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(b) < 4 || len(b) < 4+8*int(b[1]) {
		return a, errAddress
	}
	if b[0] != 0 {
		return a, errs.Unsupported("the peer is a big-endian machine")
	}
	integerCount := int(b[1])
	integers := map[uint32]uint32{}
	for i := range integerCount {
		integers[le.Uint32(b[4+8*i:])] = le.Uint32(b[8+8*i:])
	}
	host, err := parseOthers(b[4+8*integerCount:], int(b[2]))
	if err != nil {
		return a, err
	}
	ip := netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, integers[ipAtom])))
	port := integers[portAtom]
	isHost := hostName.MatchString(host)
	if !ip.IsUnspecified() {
		isHost = !ip.IsMulticast()
		host = "" // which saves a look-up
	}
	if !isHost || port == 0 || port > 0xffff {
		return a, errs.Unsupported("the peer's address, %v port %d, is not that of a host; set its NetworkInterface", ip, port)
	}
	return address{AddrPort: netip.AddrPortFrom(ip, uint16(port)), process: integers[processAtom], host: host}, nil
}

// parseOthers returns the name of the host, if any. It refuses an address that asks for anything but plain TCP.
func parseOthers(b []byte, count int) (host string, _ error) {
	for range count {
		if len(b) < 12 {
			return "", errAddress
		}
		atom := le.Uint32(b)
		size := 4
		text := ""
		kind := le.Uint32(b[4:])
		length := int(le.Uint16(b[8:]))
		switch {
		case kind == 2 || kind == 8:
			size = 8
		case (kind == 3 || kind == 4) && 10+length <= len(b):
			size = (2 + length + 3) &^ 3
			text = strings.TrimRight(string(b[10:10+length]), "\x00")
		case kind != 5:
			return "", errAddress
		}
		if atom == tunnelAtom || atom == transportAtom && text != "sockets" {
			return "", errs.Unsupported("the peer asks for a tunnel or for transport %.40q; leave its RemoteGroup and ControlTransport unset", text)
		}
		if atom == hostAtom {
			host = text
		}
		b = b[min(8+size, len(b)):]
	}
	return host, nil
}

// contactLine is the second line of a contact file.
func contactLine(handle int, a address) string { return fmt.Sprintf("%#x:%s", handle, a.encode()) }

func parseContactLine(line string) (handle int, a address, err error) {
	number, list, _ := strings.Cut(line, ":")
	n, err := strconv.ParseUint(strings.TrimPrefix(number, "0x"), 16, 64)
	if err != nil {
		return 0, a, errAddress
	}
	a, err = parseAddress(list)
	return int(n), a, err
}

// ClosedContactLine leads nowhere. It makes ADIOS2's Open fail at once.
func ClosedContactLine() string {
	return contactLine(1, address{AddrPort: netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0)})
}
