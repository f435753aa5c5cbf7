package compress

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
)

// A PNG frame has the block as the pixels of a picture.
//
//	byte  size  field
//	4     8     the size of the frame
//	12    3     libpng's version
//	15          a PNG file: at its byte 16, width and height u32 big-endian, bits of a sample, colour type
const (
	pngFile = headSize + 11
	// deflateRatio is the most that deflate expands by.
	deflateRatio = 1032
)

// pngChannels has, by colour type, which of the channels in image/png's pixels the file has.
var pngChannels = map[byte][]int{0: {0}, 2: {0, 1, 2}, 4: {0, 3}, 6: {0, 1, 2, 3}}

func openPNG(frame lazy.Bytes, a Array) (Decoder, error) {
	header, err := frame.At(pngFile+16, 10, new([]byte))
	if err != nil {
		return nil, err
	}
	width, height := int(binary.BigEndian.Uint32(header)), int(binary.BigEndian.Uint32(header[4:]))
	bits := int(header[8])
	channels := pngChannels[header[9]]
	if bits != 8 && bits != 16 || channels == nil {
		return nil, errs.Unsupported("the data is a PNG of colour type %d with %d bits a sample; paso reads grey and colour of 8 and 16", header[9], bits)
	}
	row := width * len(channels) * bits / 8
	if row == 0 || a.Size()%row != 0 || a.Size()/row != height || a.Size()/deflateRatio > frame.Size {
		return nil, errs.Damaged("a PNG of %d x %d pixels, in %d bytes, cannot hold the %d bytes of the block's cells", width, height, frame.Size, a.Size())
	}
	return whole{a.Size(), func(dst []byte) error { return decodePNG(dst, frame, channels, bits/8) }}, nil
}

func decodePNG(dst []byte, frame lazy.Bytes, channels []int, sample int) error {
	file, err := frame.At(pngFile, frame.Size-pngFile, new([]byte))
	if err != nil {
		return err
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return errs.Damaged("the PNG: %v", err)
	}
	var pixels []byte
	switch p := picture.(type) {
	case *image.Gray:
		pixels = p.Pix
	case *image.Gray16:
		pixels = p.Pix
	case *image.RGBA:
		pixels = p.Pix
	case *image.RGBA64:
		pixels = p.Pix
	case *image.NRGBA:
		pixels = p.Pix
	case *image.NRGBA64:
		pixels = p.Pix
	}
	count := len(dst) / (len(channels) * sample)
	if size := picture.Bounds().Size(); size.X*size.Y != count || pixels == nil {
		return errs.Damaged("the PNG is not the picture that its first bytes describe")
	}
	if len(pixels) == len(dst) {
		copy(dst, pixels)
		return nil
	}
	for step := len(pixels) / count; len(dst) > 0; pixels = pixels[step:] {
		for _, channel := range channels {
			dst = dst[copy(dst, pixels[channel*sample:][:sample]):]
		}
	}
	return nil
}
