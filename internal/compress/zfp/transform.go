package zfp

import (
	"slices"
	"strings"
)

// orders has, by the number of axes, the place in a block of each coefficient of the stream.
// A place is written as its frequency along each axis, the fastest axis first. They go by
// the sum of the frequencies, then of their squares; the format breaks ties by no rule.
var orders = [maxAxes + 1][]uint8{
	1: places(`0 1 2 3`),
	2: places(`00 10 01 11 20 02 21 12 30 03 22 31 13 32 23 33`),
	3: places(`
		000 100 010 001 011 101 110 200 020 002 111 210 201 021 120 102 012 300 030 003 211 121 112 022 202
		220 310 301 031 130 103 013 122 212 221 311 131 113 320 302 032 230 203 023 222 321 312 132 231 213
		123 033 303 330 322 232 223 133 313 331 233 323 332 333`),
	4: places(`
		0000 1000 0100 0010 0001 1100 0011 1010 0101 1001 0110 2000 0200 0020 0002 0111 1011 1101 1110 2100
		2010 2001 0210 0201 1200 0021 1020 0120 1002 0102 0012 3000 0300 0030 0003 1111 2011 2101 2110 1201
		1210 0211 1120 0121 1021 0112 1012 1102 2200 0022 2020 0202 2002 0220 3100 3010 3001 0310 0301 1300
		0031 1030 0130 1003 0103 0013 2111 1211 1121 1112 1022 1202 1220 2102 2120 0122 2210 0212 2012 0221
		2021 2201 3011 3101 3110 1301 1310 0311 1130 0131 1031 0113 1013 1103 3200 3020 3002 0320 0302 2300
		0032 2030 0230 2003 0203 0023 2211 1122 2121 1212 2112 1221 0222 2022 2202 2220 3111 1311 1131 1113
		3210 3201 3021 3120 3102 3012 0321 1320 1302 0312 2310 2301 1032 0132 2130 2031 0231 1230 2103 2013
		0213 1203 1023 0123 3300 0033 3030 0303 3003 0330 1222 2122 2212 2221 3211 3121 3112 1321 1312 2311
		1132 2131 1231 2113 1213 1123 3022 3202 3220 2302 2320 0322 2230 0232 2032 0223 2023 2203 1033 1303
		1330 3103 3130 0133 3310 0313 3013 0331 3031 3301 2222 3122 3212 3221 2312 2321 1322 2231 1232 2132
		1223 2123 2213 3311 1133 3131 1313 3113 1331 2033 2303 2330 3203 3230 0233 3320 0323 3023 0332 3032
		3302 3222 2322 2232 2223 2133 2313 2331 3213 3231 1233 3321 1323 3123 1332 3132 3312 0333 3033 3303
		3330 3322 2233 3232 2323 3223 2332 1333 3133 3313 3331 2333 3233 3323 3332 3333`),
}

func places(text string) (order []uint8) {
	for _, digits := range strings.Fields(text) {
		var place uint8
		for axis, digit := range []byte(digits) {
			place |= (digit - '0') << (2 * axis)
		}
		order = append(order, place)
	}
	return order
}

// lift turns four neighbours into their mean, slope, curvature and cubic term.
// Its halvings lose a few of the lowest bits.
func lift[I integer](a, b, c, d I) (_, _, _, _ I) {
	a, c = (a+d)>>1, (b+c)>>1
	d, b = d-a, b-c
	a, d = (a+c)>>1, (b+d)>>1
	b -= d
	d += b >> 1
	return a, b - d>>1, c - a, d
}

// unlift undoes lift.
func unlift[I integer](mean, slope, curve, cubic I) (_, _, _, _ I) {
	slope += cubic >> 1
	cubic -= slope >> 1
	outer, inner := mean-curve, mean+curve
	wide, narrow := cubic-slope, cubic+slope
	return outer - wide, inner + narrow, inner - narrow, outer + wide
}

// decorrelate lifts a block along each of up to three axes. It is written out so that the indexes are constants.
func decorrelate[I integer](b *block[I], values int) {
	if values == 4 {
		b[0], b[1], b[2], b[3] = lift(b[0], b[1], b[2], b[3])
		return
	}
	for rest := b[:values]; len(rest) >= 16; rest = rest[16:] {
		s := (*[16]I)(rest)
		s[0], s[1], s[2], s[3] = lift(s[0], s[1], s[2], s[3])
		s[4], s[5], s[6], s[7] = lift(s[4], s[5], s[6], s[7])
		s[8], s[9], s[10], s[11] = lift(s[8], s[9], s[10], s[11])
		s[12], s[13], s[14], s[15] = lift(s[12], s[13], s[14], s[15])
		s[0], s[4], s[8], s[12] = lift(s[0], s[4], s[8], s[12])
		s[1], s[5], s[9], s[13] = lift(s[1], s[5], s[9], s[13])
		s[2], s[6], s[10], s[14] = lift(s[2], s[6], s[10], s[14])
		s[3], s[7], s[11], s[15] = lift(s[3], s[7], s[11], s[15])
	}
	if values == 64 {
		for i := range 16 {
			b[i], b[i+16], b[i+32], b[i+48] = lift(b[i], b[i+16], b[i+32], b[i+48])
		}
	}
}

// columns has the runs along the third axis that so many first coefficients of a block lie in.
var columns = func() (columns [65][]uint8) {
	for i, place := range orders[3] {
		columns[i+1] = columns[i]
		if !slices.Contains(columns[i], place&15) {
			columns[i+1] = append(columns[i], place&15)
		}
	}
	return columns
}()

// correlate undoes decorrelate, for up to four axes. All but the first count coefficients are zero.
func correlate[I integer](b *block[I], values, count int) {
	switch values {
	case 4:
		b[0], b[1], b[2], b[3] = unlift(b[0], b[1], b[2], b[3])
	case 64:
		unliftColumns((*[64]I)(b[:]), columns[count])
	case maxValues:
		for i := range 64 {
			b[i], b[i+64], b[i+128], b[i+192] = unlift(b[i], b[i+64], b[i+128], b[i+192])
		}
		for cube := range 4 {
			unliftColumns((*[64]I)(b[64*cube:]), columns[64])
		}
	}
	for rest := b[:values]; len(rest) >= 16; rest = rest[16:] {
		s := (*[16]I)(rest)
		s[0], s[4], s[8], s[12] = unlift(s[0], s[4], s[8], s[12])
		s[1], s[5], s[9], s[13] = unlift(s[1], s[5], s[9], s[13])
		s[2], s[6], s[10], s[14] = unlift(s[2], s[6], s[10], s[14])
		s[3], s[7], s[11], s[15] = unlift(s[3], s[7], s[11], s[15])
		s[0], s[1], s[2], s[3] = unlift(s[0], s[1], s[2], s[3])
		s[4], s[5], s[6], s[7] = unlift(s[4], s[5], s[6], s[7])
		s[8], s[9], s[10], s[11] = unlift(s[8], s[9], s[10], s[11])
		s[12], s[13], s[14], s[15] = unlift(s[12], s[13], s[14], s[15])
	}
}

func unliftColumns[I integer](c *[64]I, columns []uint8) {
	for _, column := range columns {
		i := int(column & 15)
		c[i], c[i+16], c[i+32], c[i+48] = unlift(c[i], c[i+16], c[i+32], c[i+48])
	}
}

// oddBits has the digits that count as negative in base -2, where a small number of
// either sign has leading zeros.
const oddBits = 0xaaaa_aaaa_aaaa_aaaa

// coefficients are in the stream's order and in base -2, and start at bit 63 whatever their width.
type coefficients = [maxValues]uint64

func toCoefficient[I integer](v I) uint64 {
	return (uint64(v) + oddBits ^ oddBits) << (64 - widthOf[I]())
}

func fromCoefficient[I integer](u uint64) I { return I(u>>(64-widthOf[I]()) ^ oddBits - oddBits) }

func toCoefficients[I integer](u *coefficients, b *block[I], order []uint8) {
	to := u[:len(order)]
	for i, place := range order {
		to[i] = toCoefficient(b[place])
	}
}

// fromCoefficients sets the places of the first coefficients.
func fromCoefficients[I integer](b *block[I], u []uint64, order []uint8) {
	for i, place := range order[:len(u)] {
		b[place] = fromCoefficient[I](u[i])
	}
}
