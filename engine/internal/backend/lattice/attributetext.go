package lattice

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/paso/paso/variable"
)

// An attribute that a format has no place of its own for is kept as one of qcdfile.File's texts:
//
//	beta:float64:6:CRC
//	masses:float32[2]:0.1,0.25:CRC
//
// CRC is the CRC-32 (IEEE) of what comes before its colon. Names, types and strings are escaped as in
// a URL's query. An element that is neither an integer nor a float32 or float64 other than NaN is an x,
// and then its little-endian bytes in hexadecimal.

func formatAttribute(a variable.Attribute) string {
	kind := url.QueryEscape(a.Type.String())
	if a.IsArray {
		kind += fmt.Sprintf("[%d]", a.Len())
	}
	elements := make([]string, a.Len())
	for i := range elements {
		elements[i] = formatElement(a.At(i))
	}
	text := url.QueryEscape(a.Name) + ":" + kind + ":" + strings.Join(elements, ",")
	text = strings.ReplaceAll(text, "END_HEADER", "END%5FHEADER") // at which Grid would stop
	return text + ":" + attributeSum(text)
}

func attributeSum(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

func isSigned(t variable.Type) bool   { return variable.Int8 <= t && t <= variable.Int64 }
func isUnsigned(t variable.Type) bool { return variable.Uint8 <= t && t <= variable.Uint64 }
func isFloat(t variable.Type) bool    { return t == variable.Float32 || t == variable.Float64 }

func formatElement(v variable.Value) string {
	t := v.Type()
	switch {
	case t == variable.String:
		return url.QueryEscape(string(v.Bytes()))
	case isSigned(t):
		return strconv.FormatInt(v.Int64(), 10)
	case isUnsigned(t):
		return strconv.FormatUint(v.Uint64(), 10)
	case isFloat(t) && !math.IsNaN(v.Float64()):
		return strconv.FormatFloat(v.Float64(), 'g', -1, 8*t.Size())
	}
	return "x" + hex.EncodeToString(v.Bytes())
}

func parseAttribute(text string) (a variable.Attribute, ok bool) {
	parts := strings.Split(text, ":")
	if len(parts) != 4 || parts[3] != attributeSum(strings.Join(parts[:3], ":")) {
		return a, false
	}
	name, err := url.QueryUnescape(parts[0])
	kind, count, isArray := strings.Cut(parts[1], "[")
	a = variable.Attribute{Name: name, Type: typeNamed(kind), IsArray: isArray}
	if err != nil || name == "" || a.Type == 0 {
		return a, false
	}
	if count == "0]" {
		return a, parts[2] == ""
	}
	for element := range strings.SplitSeq(parts[2], ",") {
		if !appendElement(&a, element) {
			return a, false
		}
	}
	if isArray {
		return a, count == strconv.Itoa(a.Len())+"]"
	}
	return a, a.Len() == 1
}

// typeNamed returns 0 for a name that is not that of an attribute's type.
func typeNamed(name string) variable.Type {
	for t := variable.Int8; t < variable.Struct; t++ {
		if url.QueryEscape(t.String()) == name {
			return t
		}
	}
	return 0
}

func appendElement(a *variable.Attribute, text string) (ok bool) {
	if a.Type == variable.String {
		text, err := url.QueryUnescape(text)
		a.Strings = append(a.Strings, text)
		return err == nil && !strings.ContainsRune(text, 0)
	}
	if digits, isHex := strings.CutPrefix(text, "x"); isHex {
		b, err := hex.DecodeString(digits)
		a.Data = append(a.Data, b...)
		return err == nil && len(b) == a.Type.Size()
	}
	word, ok := parseWord(a.Type, text)
	if ok {
		a.Data = append(a.Data, binary.LittleEndian.AppendUint64(nil, word)[:a.Type.Size()]...)
	}
	return ok
}

// parseWord returns the bits of a decimal number.
func parseWord(t variable.Type, text string) (word uint64, ok bool) {
	bits := 8 * t.Size()
	switch {
	case isSigned(t):
		n, err := strconv.ParseInt(text, 10, bits)
		return uint64(n), err == nil
	case isUnsigned(t):
		n, err := strconv.ParseUint(text, 10, bits)
		return n, err == nil
	case t == variable.Float32:
		x, err := strconv.ParseFloat(text, bits)
		return uint64(math.Float32bits(float32(x))), err == nil
	case t == variable.Float64:
		x, err := strconv.ParseFloat(text, bits)
		return math.Float64bits(x), err == nil
	}
	return 0, false
}
