package backend

// Voucher is a Step that paso may have written.
type Voucher interface {
	Vouches(block *Block) bool
}

// Vouched reports whether a block's statistics, if it has any, are paso's: the
// least and the greatest of the values that were put, NaN left out. ADIOS2's
// are spoilt by a NaN.
func Vouched(step Step, block *Block) bool {
	v, ok := step.(Voucher)
	return ok && v.Vouches(block)
}
