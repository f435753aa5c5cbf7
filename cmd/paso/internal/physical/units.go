package physical

import (
	"math"
	"strconv"
	"strings"
)

// baseUnits are in the order of openPMD's unitDimension.
var baseUnits = [...]string{"m", "kg", "s", "A", "K", "mol", "cd"}

// namedUnits has the powers that are better known by another name. Those of a pressure are also an energy density's.
var namedUnits = map[[len(baseUnits)]float64]string{
	{1, 1, -3, -1}: "V/m",
	{0, 1, -2, -1}: "T",
	{2, 1, -3, -1}: "V",
	{0, 0, 1, 1}:   "C",
	{-3, 0, 1, 1}:  "C/m³",
	{2, 1, -2}:     "J",
	{-1, 1, -2}:    "J/m³",
	{2, 1, -3}:     "W",
	{0, 1, -3}:     "W/m²",
	{1, 1, -2}:     "N",
	{1, 1, -1}:     "kg m/s",
}

// unitOfDimension writes the powers of the base units as one unit, such as "A/m²".
func unitOfDimension(powers []float64) string {
	if name, ok := namedUnits[[len(baseUnits)]float64(powers)]; ok {
		return name
	}
	var above, below []string
	for i, power := range powers {
		switch {
		case power > 0:
			above = append(above, baseUnits[i]+exponent(power))
		case power < 0:
			below = append(below, baseUnits[i]+exponent(-power))
		}
	}
	if len(above) == 0 && len(below) > 0 {
		above = []string{"1"}
	}
	unit := strings.Join(above, " ")
	switch len(below) {
	case 0:
		return unit
	case 1:
		return unit + "/" + below[0]
	}
	return unit + "/(" + strings.Join(below, " ") + ")"
}

func exponent(power float64) string {
	switch power {
	case 1:
		return ""
	case 2:
		return "²"
	case 3:
		return "³"
	}
	return "^" + strconv.FormatFloat(power, 'g', -1, 64)
}

// Prefixed returns the multiple of a unit in which a size is from 1 to 1000, and what that multiple is.
// A unit that takes no prefix comes back as it is.
func Prefixed(size float64, unit string) (prefixed string, multiple float64) {
	prefixes := []string{"z", "a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T", "P"}
	const none = 7
	first, _, _ := strings.Cut(unit, "/")
	const roundingSlack = 1e-6 // which also covers a float32's
	thousands := math.Floor(math.Log10(math.Abs(size))/3 + roundingSlack)
	takesPrefix := len(first) == 1 && first != "1" && (unit != "s" || thousands < 0) && (unit != "m" || thousands < 2)
	if !takesPrefix || !(thousands >= -none && int(min(thousands, 99))+none < len(prefixes)) {
		return unit, 1
	}
	return prefixes[int(thousands)+none] + unit, math.Pow10(3 * int(thousands))
}

// multipleOf writes a factor and a unit, as "GV/m" or "2.73e-22 kg m/s".
func multipleOf(factor float64, unit string) string {
	if prefixed, multiple := Prefixed(factor, unit); math.Abs(factor/multiple-1) < 1e-6 {
		return prefixed
	}
	number := strconv.FormatFloat(factor, 'g', 4, 64)
	if unit == "" {
		return "× " + number
	}
	if rest, ok := strings.CutPrefix(unit, "1/"); ok {
		return number + "/" + rest
	}
	return number + " " + unit
}

// Measure writes a value in a unit, with the prefix that suits it.
func Measure(value float64, unit string) string {
	prefixed, multiple := Prefixed(value, unit)
	return strings.TrimSpace(strconv.FormatFloat(value/multiple, 'g', 6, 64) + " " + prefixed)
}
