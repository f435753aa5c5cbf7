// Package operator chooses how the blocks of a variable are compressed.
//
// Give an [Operator] to engine.Compressed, or to AddOperation of a variable or
// an IO. Readers need none: each block says what made it, in ADIOS2's framing.
package operator

import (
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
)

// Operator is the name of an operator and its parameters, as ADIOS2 has them
// and in any letter case. The names are "blosc", "zstd", "lz4", "zlib", "bzip2",
// "zfp", "none", and those given to [Register].
type Operator struct {
	Name       string
	Parameters map[string]string
}

// Zstd is lossless, and the one to try first: Blosc with byte shuffle and zstd.
func Zstd() Operator { return Operator{Name: "zstd"} }

// LZ4 is lossless, and faster than [Zstd] for a lower ratio: Blosc with byte shuffle and LZ4.
func LZ4() Operator { return Operator{Name: "lz4"} }

// Bzip2 is lossless and slow. Builds of ADIOS2 without Blosc often have it.
func Bzip2() Operator { return Operator{Name: "bzip2"} }

// None stores blocks as they are. It lets a variable that has been compressed go
// on without, since a variable has an operator in all steps or in none.
func None() Operator { return Operator{Name: "none"} }

// ZFPAccuracy is lossy: no value changes by more than the tolerance. A block for
// which ZFP cannot keep to that is stored as it is.
func ZFPAccuracy(tolerance float64) Operator { return zfp("accuracy", tolerance) }

// ZFPRate is lossy: each number takes so many bits.
func ZFPRate(bits float64) Operator { return zfp("rate", bits) }

// ZFPPrecision is lossy: so many bit planes are kept of each 4 x 4 x 4 cells.
func ZFPPrecision(bits int) Operator { return zfp("precision", float64(bits)) }

func zfp(mode string, x float64) Operator {
	return Operator{Name: "zfp"}.With(mode, strconv.FormatFloat(x, 'g', -1, 64))
}

// With returns a copy of o with a parameter set, as in Zstd().With("clevel", "5").
func (o Operator) With(name, value string) Operator {
	parameters := map[string]string{name: value}
	for other, value := range o.Parameters {
		if !strings.EqualFold(other, name) {
			parameters[other] = value
		}
	}
	return Operator{o.Name, parameters}
}

// Check returns nil if paso can write with o. The error matches
// [errors.ErrUnsupported] if ADIOS2 has the operator and paso does not.
func (o Operator) Check() error {
	_, err := compress.NewEncoder(o.Name, o.Parameters)
	return err
}

// Parse returns the checked operator of a text such as "zstd", "zstd:clevel=5" or "zfp:accuracy=1e-3".
// Commas separate parameters.
func Parse(text string) (Operator, error) {
	name, list, _ := strings.Cut(text, ":")
	o := Operator{Name: strings.TrimSpace(name), Parameters: map[string]string{}}
	for parameter := range strings.SplitSeq(list, ",") {
		key, value, ok := strings.Cut(parameter, "=")
		key = strings.TrimSpace(key)
		_, twice := o.Parameters[key]
		switch {
		case !ok && key == "":
		case !ok:
			return Operator{}, errs.Invalid("operator %s: %q is not NAME=VALUE", o.Name, parameter)
		case twice:
			return Operator{}, errs.Invalid("operator %s: parameter %q is given twice", o.Name, key)
		default:
			o.Parameters[key] = strings.TrimSpace(value)
		}
	}
	if err := o.Check(); err != nil {
		return Operator{}, err
	}
	return o, nil
}

// LossAttribute is the name of an attribute that a writer gives each variable whose values an operator has
// changed. "T/lossy_compression" is then a string such as "zfp:rate=2", or several of those joined by "; ".
const LossAttribute = "lossy_compression"
