//go:build !purego

package kernel

// vectorElements returns how many elements of data the assembly takes. It panics if a plane is too short for them.
func vectorElements(planes [][]byte, data []byte) int {
	size := len(planes)
	count := len(data) / size &^ (vector - 1)
	if !hasAVX2 || count == 0 || size != 2 && size != 4 && size != 8 && size != 16 {
		return 0
	}
	for _, plane := range planes {
		_ = plane[count-1]
	}
	return count
}

func splitPlanesFast(planes [][]byte, data []byte) (done int) {
	done = vectorElements(planes, data)
	switch {
	case done == 0:
	case len(planes) == 2:
		splitPlanes2(&planes[0], data)
	case len(planes) == 4:
		splitPlanes4(&planes[0], data)
	case len(planes) == 8:
		splitPlanes8(&planes[0], data)
	default:
		splitPlanes16(&planes[0], data)
	}
	return done
}

func joinPlanesFast(planes [][]byte, data []byte) (done int) {
	done = vectorElements(planes, data)
	switch {
	case done == 0:
	case len(planes) == 2:
		joinPlanes2(&planes[0], data)
	case len(planes) == 4:
		joinPlanes4(&planes[0], data)
	case len(planes) == 8:
		joinPlanes8(&planes[0], data)
	default:
		joinPlanes16(&planes[0], data)
	}
	return done
}

func transposeBitsFast(data []byte) (done int) {
	if !hasAVX2 {
		return 0
	}
	transposeBitsAVX2(data)
	return len(data) &^ (vector - 1)
}
