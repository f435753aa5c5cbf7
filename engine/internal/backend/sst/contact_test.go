package sst

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/internal/base/errs"
)

const sampleContact = "#ADIOS2-SST v0\n0x1:AAAA\n" + `paso {"address":"127.0.0.1:7","socket":"@paso-x","secret":"s","certificate":"AQI="}` + "\n"

func TestContactFile(t *testing.T) {
	want := contact{"0x1:AAAA", &native.Contact{
		Endpoint: native.Endpoint{Address: netip.MustParseAddrPort("127.0.0.1:7"), Socket: "@paso-x"}, Secret: "s", Certificate: []byte{1, 2},
	}}
	text, err := want.encode()
	require.NoError(t, err)
	require.Equal(t, sampleContact, string(text))
	for text, want := range map[string]contact{
		sampleContact: want, strings.ReplaceAll(sampleContact, "\n", "\r\n"): want, "#ADIOS2-SST v0\n0x1:AAAA": {adios2: "0x1:AAAA"},
	} {
		got, err := parseContact(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{
		"", "#ADIOS2-SST v0", "#ADIOS2-SST v1\nx\n", sampleContact[:60], strings.Replace(sampleContact, "127.0.0.1", "localhost", 1),
	} {
		_, err := parseContact(text)
		require.ErrorIs(t, err, errs.ErrDamaged, text)
	}
}

func FuzzContactFile(f *testing.F) {
	f.Add(sampleContact)
	f.Add("#ADIOS2-SST v0\n\npaso null")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseContact(text)
		if err != nil {
			require.ErrorIs(t, err, errs.ErrDamaged)
			return
		}
		encoded, err := c.encode()
		require.NoError(t, err)
		again, err := parseContact(string(encoded))
		require.NoError(t, err)
		if require.Equal(t, c.native == nil, again.native == nil); c.native != nil {
			require.Equal(t, c.native.Endpoint, again.native.Endpoint)
		}
	})
}
