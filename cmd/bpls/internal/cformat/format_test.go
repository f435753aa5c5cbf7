package cformat

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable"
)

func value[T any](x T) variable.Value {
	t, _ := variable.TypeOf[T]()
	data, _ := binary.Append(nil, binary.LittleEndian, x)
	return variable.NewValue(t, data)
}

func sprint(format string, v variable.Value) string {
	return string(MustParse(format).Append(nil, v, strings.ToUpper))
}

func TestAppend(t *testing.T) {
	word := variable.NewValue(variable.String, []byte("word"))
	huge := variable.Float80{7: 0x80, 8: 0xfe, 9: 0x7f}
	for _, c := range []struct {
		format string
		value  variable.Value
		want   string
	}{
		{"%g", value(1e5), "100000"},
		{"%g", value(1e6), "1e+06"},
		{"%g", value(float32(0.1)), "0.1"},
		{"%#g", value(1.5), "1.50000"},
		{"%08.2f", value(-1.5), "-0001.50"},
		{"%06f", value(math.Inf(-1)), "  -inf"},
		{"%G", value(math.Copysign(math.NaN(), -1)), "-NAN"},
		{"%a", value(3.0), "0x1.8p+1"},
		{"%Lg", value(huge), "5.94866e+4931"},
		{"%x", value(int8(-128)), "ffffff80"},
		{"%hhx", value(int8(-128)), "80"},
		{"%hhd", value(uint8(200)), "-56"},
		{"%lld", value(int64(math.MinInt64)), "-9223372036854775808"},
		{"100%% <%.1f|%g>", value(complex64(1 - 2i)), "100% <1.0|-2>"},
		{"%-6.3s|", word, "WOR   |"},
		{"%2c", value(variable.Character('a')), " A"},

		// C prints garbage for these, or crashes.
		{"%d", value(uint64(math.MaxUint64)), "18446744073709551615"},
		{"%d", value(int64(1) << 40), "1099511627776"},
		{"%.1f", value(int64(1)<<62 + 1), "4611686018427387905.0"},
		{"%5d", value(2.5), "  2.5"},
		{"%s %s", value(int32(-7)), "-7 -7"},
		{"%6.2f", word, "  WORD"},
	} {
		assert.Equal(t, c.want, sprint(c.format, c.value), c.format)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, format := range []string{"%n", "%hhn", "%p", "%*d", "%.*f", "%2$d", "%", "a%5", "%m", "%5000d", "%.99999999999999999999f"} {
		_, err := Parse(format)
		assert.Error(t, err, format)
	}
}

// printf(1) hands its conversions to the C library. Floats go to it in
// hexadecimal, which is exact.
func TestAgainstPrintf(t *testing.T) {
	if err := exec.Command("printf", "--version").Run(); err != nil {
		testenv.Missing(t, "GNU printf")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	args, want := []string{""}, ""
	for range 3000 {
		verb := pick(strings.Split("diuoxXeEfFgG", "")...)
		format := "%" + pick("", "-") + pick("", "+", " ") + pick("", "0")
		if !strings.Contains("diu", verb) {
			format += pick("", "#")
		}
		format += pick("", "3", "14") + pick("", ".", ".1", ".4", ".20") + verb
		n := random.Int64()>>random.IntN(70) - int64(random.IntN(2))*100
		v, arg := value(n), fmt.Sprint(n)
		if strings.Contains("eEfFgG", verb) {
			x := float64(n) * math.Pow10(random.IntN(24)-16)
			v, arg = value(x), fmt.Sprintf("%x", x)
		}
		args[0] += strings.ReplaceAll(format, "%", "%%") + "|" + format + "|\n"
		args = append(args, arg)
		want += format + "|" + sprint(format, v) + "|\n"
	}
	printf := exec.Command("printf", args...)
	printf.Env = []string{"LC_ALL=C"}
	got, err := printf.Output()
	require.NoError(t, err)
	assert.Equal(t, string(got), want)
}

func FuzzFormat(f *testing.F) {
	f.Add("%#+08.3g %c%%%-5s%#a", uint8(variable.LongDouble), []byte("0123456789abcdef"))
	f.Fuzz(func(t *testing.T, format string, typ uint8, data []byte) {
		parsed, err := Parse(format)
		if v := variable.NewValue(variable.Type(typ), data); err == nil && v.IsValid() {
			text := parsed.Append(nil, v, strings.Clone)
			assert.LessOrEqual(t, len(text), len(format)*(3*maxWidth+len(data)))
		}
	})
}
