package kernel

import (
	"hash/crc32"
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/paso/paso/internal/base/element"
)

func TestNoReadLeavesTheSlice(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(memory)) }()
	usable := memory[page : 2*page]
	require.NoError(t, unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE))
	copy(usable, noise(page))

	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for length := range 700 {
		for _, data := range [][]byte{usable[:length], usable[page-length:]} {
			require.Equal(t, crc32.Checksum(data, castagnoli), CRC(0, data))
			for n := element.Int8; n <= element.LongDouble; n++ {
				require.Equal(t, bounds(n, append([]byte{}, data...)), bounds(n, data))
			}
		}
	}

	// A mapped file that shrinks must give a panic that the reader can recover.
	require.Panics(t, func() { CRC(0, memory[page:]) })
	require.Panics(t, func() { bounds(element.Float64, memory[page:]) })
}
