package transcode

import "github.com/paso/paso/internal/base/errs"

// Order says where in memory each element of a selection is. A nil Order leaves them in sequence.
type Order func(element int) int

// At returns the place of an element among so many.
func (o Order) At(element, count int) (int, error) {
	if o == nil {
		return element, nil
	}
	at := o(element)
	if at < 0 || at >= count {
		return 0, errs.Invalid("the order puts element %d at %d, which is not one of the %d", element, at, count)
	}
	return at, nil
}

// Check returns nil if each of so many elements has a place of its own.
func (o Order) Check(count int) error {
	if o == nil {
		return nil
	}
	taken := make([]uint64, (count+63)/64)
	for element := range count {
		at, err := o.At(element, count)
		if err != nil {
			return err
		}
		if taken[at/64]>>(at%64)&1 != 0 {
			return errs.Invalid("the order puts element %d at %d, where an earlier one is", element, at)
		}
		taken[at/64] |= 1 << (at % 64)
	}
	return nil
}
