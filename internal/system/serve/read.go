package serve

import (
	"io"
	"slices"
)

// ReadN reads size bytes. It allocates little more than
// has arrived, so a peer cannot cost memory by claiming a length.
func ReadN(in io.Reader, size int) ([]byte, error) {
	var buffer []byte
	for len(buffer) < size {
		more := min(size-len(buffer), max(len(buffer), 1<<20))
		buffer = slices.Grow(buffer, more)
		if _, err := io.ReadFull(in, buffer[len(buffer):][:more]); err != nil {
			return nil, err
		}
		buffer = buffer[:len(buffer)+more]
	}
	return buffer, nil
}
