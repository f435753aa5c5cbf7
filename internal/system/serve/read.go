package serve

import (
	"io"
	"slices"
)

// ReadN reads size bytes into the memory of buffer. It allocates little more than
// has arrived, so a peer cannot cost memory by claiming a length.
func ReadN(in io.Reader, buffer []byte, size int) ([]byte, error) {
	buffer = buffer[:0]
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
