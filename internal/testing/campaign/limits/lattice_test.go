package limits

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/lattice/qcdfile"
)

// sparse is a file of any size: its head, and then zeros or its head again. It counts the bytes that are read.
type sparse struct {
	head    []byte
	repeats bool
	read    int
}

func (s *sparse) ReadAt(b []byte, offset int64) (int, error) {
	clear(b)
	for i := range b {
		if at := int(offset) + i; s.repeats || at < len(s.head) {
			b[i] = s.head[at%len(s.head)]
		}
	}
	s.read += len(b)
	return len(b), nil
}

func limeHead(kind string, size int) []byte {
	head := binary.BigEndian.AppendUint64([]byte{0x45, 0x67, 0x89, 0xab, 0, 1, 0xc0, 0}, uint64(size))
	return append(append(head, kind...), make([]byte, 128-len(kind))...)
}

func limeRecord(kind, text string) []byte {
	return slices.Concat(limeHead(kind, len(text)), []byte(text), make([]byte, -len(text)&7))
}

// siteSize is that of the gauge fields here, which have one site.
const siteSize = 4 * 18 * 8

func TestLatticeHeadersJustInside(t *testing.T) {
	nersc := "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\n" +
		"DIMENSION_1 = 1\nDIMENSION_2 = 1\nDIMENSION_3 = 1\nDIMENSION_4 = 1\nNOTE = "
	const end = "\nEND_HEADER\n"
	nersc += strings.Repeat("x", 256*kib-len(nersc)-len(end)) + end

	const format = "<ildgFormat><field>su3gauge</field><precision>64</precision><lx>1</lx><ly>1</ly><lz>1</lz><lt>1</lt></ildgFormat>"
	ildg := append(limeRecord("ildg-format", format), limeHead("ildg-binary-data", siteSize)...)
	for name, head := range map[string][]byte{
		"NERSC":   []byte(nersc),
		"records": append(slices.Repeat(limeHead("note", 0), 1<<16-2), ildg...),
		"text":    append(limeRecord("note", strings.Repeat("x", 16*mib-len(format))), ildg...),
		"nesting": append(limeRecord("scidac-file-xml", strings.Repeat("<a>", 10_000)), ildg...),
	} {
		file, err := qcdfile.Parse(&sparse{head: head}, len(head)+siteSize, nil)
		require.NoError(t, err, name)
		require.Equal(t, []int{1, 1, 1, 1}, file.Fields[0].Dims, name)
	}
}

func TestLatticeHeadersFarPast(t *testing.T) {
	for _, c := range []struct {
		message         string
		file            sparse
		read, allocated int
	}{
		{"no END_HEADER in the first 262144", sparse{head: []byte("BEGIN_HEADER\n"), repeats: true}, 257 * kib, 8 * mib},
		{"the limits are 65536 and 16777216", sparse{head: limeHead("note", 1<<39)}, 257 * kib, mib},
		{"65537 records", sparse{head: limeHead("note", 0), repeats: true}, 10 * mib, 64 * mib},
	} {
		refused(t, c.message, c.allocated, func() error {
			_, err := qcdfile.Parse(&c.file, 1<<40, nil)
			return err
		})
		require.Less(t, c.file.read, c.read, c.message)
	}
}
