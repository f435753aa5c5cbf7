package bp5

// regions shares out the data files that several ranks write.
type regions struct {
	ends []int // how much of each file has been given out
	// block is the file system's unit of writing, and stripe the parameter StripeSize.
	block, stripe int
}

const (
	// largestPage is that of ARM and POWER nodes. An NFS client writes whole pages
	// back, so two nodes that shared one would overwrite each other's bytes.
	largestPage = 64 << 10
	// largestStripe is ADIOS2's limit.
	largestStripe = 64 << 20
)

// assign returns where the next region of a file starts.
//
// No two regions share a page. Sharing a larger block only makes ranks wait for
// each other, so a small region does not get one to itself unless StripeSize says so.
func (r *regions) assign(file, size int) int {
	unit := min(r.stripe, largestStripe)
	if unit == 0 && size >= r.block/4 {
		unit = r.block
	}
	position := roundUp(r.ends[file], roundUp(max(unit, 1), largestPage))
	if size > 0 {
		r.ends[file] = position + size
	}
	return position
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
