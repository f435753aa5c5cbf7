package transcode

import (
	"math"
	"math/cmplx"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
	// decoder is a Codec's Decode.
	decoder = func(dst, src []byte) error
)

// BetweenNumbers returns the codec that reads stored numbers as another type. Reals are rounded
// to the nearest. A number that the wanted type cannot hold, such as 300 or 0.5 as an int8, is an error.
func BetweenNumbers(stored, wanted variable.Type) (*Codec, error) {
	var decode decoder
	switch stored {
	case variable.Int8, variable.Char:
		decode = fromReal[int8](wanted)
	case variable.Int16:
		decode = fromReal[int16](wanted)
	case variable.Int32:
		decode = fromReal[int32](wanted)
	case variable.Int64:
		decode = fromReal[int64](wanted)
	case variable.Uint8:
		decode = fromReal[uint8](wanted)
	case variable.Uint16:
		decode = fromReal[uint16](wanted)
	case variable.Uint32:
		decode = fromReal[uint32](wanted)
	case variable.Uint64:
		decode = fromReal[uint64](wanted)
	case variable.Float32:
		decode = fromReal[float32](wanted)
	case variable.Float64:
		decode = fromReal[float64](wanted)
	case variable.LongDouble:
		decode = fromLongDouble(wanted)
	case variable.Complex64:
		decode = fromComplex[complex64](wanted)
	case variable.Complex128:
		decode = fromComplex[complex128](wanted)
	}
	if decode == nil {
		return nil, errs.Invalid("it has type %v, which cannot be read as %v", stored, wanted)
	}
	return &Codec{Stored: stored.Size(), Memory: wanted.Size(), Decode: decode}, nil
}

// each returns the decoder that converts one number after the other.
func each[S, D any](convert func(S) (D, bool)) decoder {
	return func(dst, src []byte) error {
		out := raw.Slice[D](dst)
		for i, x := range raw.Slice[S](src) {
			y, fits := convert(x)
			if !fits {
				return errs.New(errs.ErrOutOfRange, "it has the value %v, which a %T cannot hold", x, y)
			}
			out[i] = y
		}
		return nil
	}
}

func fromReal[S number](wanted variable.Type) decoder {
	switch wanted {
	case variable.Int8, variable.Char:
		return each(toInteger[S, int8])
	case variable.Int16:
		return each(toInteger[S, int16])
	case variable.Int32:
		return each(toInteger[S, int32])
	case variable.Int64:
		return each(toInteger[S, int64])
	case variable.Uint8:
		return each(toInteger[S, uint8])
	case variable.Uint16:
		return each(toInteger[S, uint16])
	case variable.Uint32:
		return each(toInteger[S, uint32])
	case variable.Uint64:
		return each(toInteger[S, uint64])
	case variable.Float32:
		return each(toFloat32[S])
	case variable.Float64:
		return each(func(x S) (float64, bool) { return float64(x), true })
	case variable.Complex64:
		return each(func(x S) (complex64, bool) { return toComplex64(complex(float64(x), 0)) })
	case variable.Complex128:
		return each(func(x S) (complex128, bool) { return complex(float64(x), 0), true })
	}
	return nil
}

func toInteger[S number, D integer](x S) (D, bool) {
	y := D(x)
	// Some machines give the greatest integer for a real that is one more, and that real back.
	isPastGreatest := y+1 < y && S(y-1) == x
	return y, S(y) == x && (y < 0) == (x < 0) && !isPastGreatest
}

func toFloat32[S number](x S) (float32, bool) {
	y := float32(x)
	return y, !math.IsInf(float64(y), 0) || math.IsInf(float64(x), 0)
}

func toComplex64[S complex64 | complex128](x S) (complex64, bool) {
	y := complex64(x)
	return y, !cmplx.IsInf(complex128(y)) || cmplx.IsInf(complex128(x))
}

func fromComplex[S complex64 | complex128](wanted variable.Type) decoder {
	switch wanted {
	case variable.Complex64:
		return each(toComplex64[S])
	case variable.Complex128:
		return each(func(x S) (complex128, bool) { return complex128(x), true })
	}
	return nil
}

func fromLongDouble(wanted variable.Type) decoder {
	if wanted != variable.Float64 {
		return nil
	}
	return each(func(x variable.Float80) (float64, bool) {
		y := x.Float64()
		return y, !math.IsInf(y, 0) || x.Big().IsInf()
	})
}
