package backend

import (
	"slices"

	"github.com/paso/paso/internal/compress"
)

// InPieces lets a fetch that is good for PieceSize bytes take any number.
func InPieces(fetch func(int, []byte) ([]byte, error)) func(int, []byte) ([]byte, error) {
	pieces := compress.Bytes{Read: fetch}
	return func(offset int, buffer []byte) ([]byte, error) {
		if 0 < len(buffer) && len(buffer) <= PieceSize {
			return fetch(offset, buffer)
		}
		for piece := range slices.Chunk(buffer, PieceSize) {
			if err := pieces.Fill(piece, offset); err != nil {
				return nil, err
			}
			offset += len(piece)
		}
		return buffer, nil
	}
}
